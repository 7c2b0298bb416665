"""A broker that wants TLS or a password on three of its ports, and enforces access lists."""

from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    AdminClient,
    ResourcePatternType,
    ResourceType,
)

from tests.servers.certificates import Certificates
from tests.servers.kafka import KafkaServer

USER, PASSWORD = "analyst", "kafka-test-password"
_MODULES = "org.apache.kafka.common.security"


class SecuredKafkaServer(KafkaServer):
    """Its plain port is the administrator's. `USER` may do only what `allow` has granted."""

    def __init__(self, certificates: Certificates) -> None:
        plain = f'{_MODULES}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
        scram = f"{_MODULES}.scram.ScramLoginModule required;"
        logins = {"plain": plain, "scram-sha-256": scram, "scram-sha-512": scram}
        config = {
            "sasl.enabled.mechanisms": ",".join(logins).upper(),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": certificates.key_and_cert,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": certificates.ca,
            "ssl.client.auth": "required",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS;User:CN=local",
        } | {
            f"listener.name.{listener}.{mechanism}.sasl.jaas.config": login
            for listener in ("sasl_ssl", "sasl_plaintext")
            for mechanism, login in logins.items()
        }
        protocols = ("SSL", "SASL_SSL", "SASL_PLAINTEXT")
        super().__init__(config, protocols=protocols, scram={USER: PASSWORD})

    def allow(self, kind: str, name: str, *operations: str) -> None:
        """Grant operations such as READ on the TOPIC or GROUP whose name starts with `name`."""
        bindings = [
            AclBinding(
                *(ResourceType[kind], name, ResourcePatternType.PREFIXED, f"User:{USER}", "*"),
                *(AclOperation[operation], AclPermissionType.ALLOW),
            )
            for operation in operations
        ]
        admin = AdminClient({"bootstrap.servers": self.address, "log_level": 0})
        for future in admin.create_acls(bindings).values():
            future.result(60)
