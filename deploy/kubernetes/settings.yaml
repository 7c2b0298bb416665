# Any flag can be set here. Passwords, receivers' URLs and the page's token go in a Secret
# named weanstream.
apiVersion: v1
kind: ConfigMap
metadata:
  name: weanstream
data:
  WEANSTREAM_CONFIG: /etc/weanstream/weanstream.toml
  WEANSTREAM_KAFKA: kafka.default.svc:9092 # in full, since KEDA dials it from its own namespace
  WEANSTREAM_REDIS: redis://redis.default.svc:6379
  WEANSTREAM_GROUP: weanstream
  WEANSTREAM_INPUT_TOPIC: posts
  WEANSTREAM_PARTITIONS: "8"
  # Otherwise the page starts a thread for each of the node's cores.
  POLARS_MAX_THREADS: "1"
