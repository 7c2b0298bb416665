# The whole system on one machine, fed with an invented event. See docs/deploy.md.
# Kafka and Redis have no passwords here, so every port is published on loopback only.
name: weanstream

x-weanstream: &weanstream
  build:
    context: .
    dockerfile: deploy/Dockerfile
  volumes:
    - ${WEANSTREAM_CONFIG:-./deploy/kubernetes/weanstream.toml}:/etc/weanstream.toml:ro
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-servers: &servers
  WEANSTREAM_CONFIG: /etc/weanstream.toml
  WEANSTREAM_KAFKA: kafka:19092
  WEANSTREAM_REDIS: redis://redis:6379

x-token: &token ${WEANSTREAM_TOKEN:-weanstream-local-demo}

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    # Giving any setting discards all of the image's own.
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,NETWORK://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,NETWORK://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,NETWORK:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: NETWORK
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 4
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 10s
      timeout: 20s
      retries: 12

  redis:
    image: redis:8.2-alpine
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --maxmemory, 1gb, --maxmemory-policy, noeviction]
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      retries: 24

  worker:
    <<: *weanstream
    restart: unless-stopped
    command: [consume, --metrics-host, 0.0.0.0]
    environment: *servers
    stop_grace_period: 45s
    depends_on:
      kafka: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:9108/readyz")
      interval: 10s

  feed:
    <<: *weanstream
    entrypoint: [bash, -o, pipefail, -c]
    command: ["weanstream demo --posts | weanstream feed -"]
    environment: *servers
    depends_on:
      kafka: {condition: service_healthy}

  serve:
    <<: *weanstream
    restart: unless-stopped
    command: [serve, --host, 0.0.0.0]
    environment:
      <<: *servers
      WEANSTREAM_TOKEN: *token
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      redis: {condition: service_healthy}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    configs:
      - {source: token, target: /run/weanstream-token}
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/weanstream.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
    depends_on: [prometheus]

configs:
  token:
    content: *token

volumes:
  kafka:
  redis:
  prometheus:
