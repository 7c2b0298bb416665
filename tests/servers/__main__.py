"""Start Apache Kafka and Redis on loopback, until Ctrl-C. Their data is removed afterwards."""

import argparse
import signal
import sys

from tests.servers import KafkaServer, RedisServer


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.servers", description=__doc__)
    parser.add_argument("--kafka-port", type=int, help="default: a free one")
    parser.add_argument("--redis-port", type=int, help="default: a free one")
    arguments = parser.parse_args()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        with (
            RedisServer(port=arguments.redis_port) as redis,
            KafkaServer(port=arguments.kafka_port) as kafka,
        ):
            print(f"export WEANSTREAM_KAFKA={kafka.address}")
            print(f"export WEANSTREAM_REDIS={redis.url}", flush=True)
            print("Kafka and Redis are running. Ctrl-C stops them.", file=sys.stderr)
            signal.pause()
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
    except (FileNotFoundError, RuntimeError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
