"""TLS, SASL and access lists, against a broker that enforces them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from tests.contract.reading import CLIENTS, pairs, publish, start_reading, take
from tests.servers.certificates import Certificates
from tests.servers.secured import PASSWORD, USER
from tests.servers.topics import Topic, unique
from weanstream.errors import SettingError, UnavailableError
from weanstream.runtime.kafka import ensure_topics, inspect_cluster, open_sink, open_source
from weanstream.settings import Kafka


@pytest.fixture
def ways(secured_kafka, certificates):
    """Settings for each way in, on a topic that the user may read and write, but not create."""
    topic = Topic(secured_kafka.address, unique("granted"))
    secured_kafka.allow("TOPIC", topic.name, "READ", "WRITE")
    secured_kafka.allow("GROUP", topic.name, "READ")
    topic.create()
    ports = secured_kafka.addresses
    login = Kafka(kafka_username=USER, kafka_password=PASSWORD, input_topic=topic.name)
    tls_login = replace(login, kafka=ports["SASL_SSL"], kafka_ca=certificates.ca)
    return {
        "plain": tls_login,
        "scram-512": replace(tls_login, kafka_sasl="SCRAM-SHA-512"),
        "scram-256": replace(login, kafka=ports["SASL_PLAINTEXT"], kafka_sasl="SCRAM-SHA-256"),
        "certificate": Kafka(
            ports["SSL"],
            kafka_ca=certificates.ca,
            kafka_cert=certificates.cert,
            kafka_key=certificates.key,
            input_topic=topic.name,
        ),
    }


def send(settings):
    with closing(open_sink(settings)) as sink:
        return publish(sink, settings.input_topic, pairs(3))


def read(settings, group):
    with closing(open_source(settings, group)) as source:
        start_reading(source, 1)
        return take(source, 3)


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("way", ["plain", "scram-256", "scram-512", "certificate"])
def test_messages_pass(ways, way, client):
    settings = replace(ways[way], kafka_client=client)
    ensure_topics(settings, [settings.input_topic])
    assert send(settings) == {}
    assert len(read(settings, settings.input_topic)) == 3


def test_each_refusal_is_explained_without_a_secret(ways, secured_kafka, capfd):
    good = ways["plain"]
    closed = Topic(secured_kafka.address).create().name
    mistakes = [
        (replace(good, kafka_password="hunter2"), "refused the user name or password"),
        (replace(ways["scram-512"], kafka_password="hunter2"), "refused the user name or password"),
        (replace(good, kafka_ca=None, kafka_tls=True), "certificate is not trusted"),
        (
            replace(good, kafka=good.kafka.replace("127.0.0.1", "localhost")),
            "another name|not trusted",
        ),
        (replace(good, kafka_ca=None), "check the TLS and SASL settings"),
        (replace(good, input_topic=closed), "not authorized for the topic"),
    ]
    with ThreadPoolExecutor(16) as pool:
        attempts = [
            (pool.submit(send, replace(settings, kafka_client=client)), settings.kafka, reason)
            for settings, reason in mistakes
            for client in CLIENTS
        ] + [
            (pool.submit(read, replace(good, kafka_client=client), "other"), good.kafka, "group")
            for client in CLIENTS
        ]

    for attempt, address, reason in attempts:
        with pytest.raises(UnavailableError, match=f"{address}.*({reason})") as raised:
            attempt.result()
        assert "hunter2" not in str(raised.value)
        assert PASSWORD not in str(raised.value)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("client", CLIENTS)
def test_the_host_name_check_can_be_turned_off_but_not_the_authority(ways, client, tmp_path):
    good = replace(ways["plain"], kafka_client=client, kafka_check_hostname=False)
    misnamed = replace(good, kafka=good.kafka.replace("127.0.0.1", "localhost"))
    assert send(misnamed) == {}
    assert len(read(misnamed, good.input_topic)) == 3

    with pytest.raises(UnavailableError, match="not trusted"):
        send(replace(misnamed, kafka_ca=Certificates(tmp_path).ca))
    with pytest.raises(SettingError, match="needs --kafka-ca"):
        send(replace(misnamed, kafka_ca=None, kafka_tls=True))


def test_a_user_with_few_rights_is_told_what_is_missing(ways):
    settings = ways["plain"]
    with pytest.raises(SettingError, match=r"topic forbidden is missing.*would not create it"):
        ensure_topics(settings, [settings.input_topic, "forbidden"])

    facts = inspect_cluster(settings, [settings.input_topic, "forbidden"]).topics
    assert facts["forbidden"] is None
    assert (facts[settings.input_topic].partitions, facts[settings.input_topic].config) == (1, {})
