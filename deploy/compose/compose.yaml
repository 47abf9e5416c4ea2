# A whole newsroom on one machine, fed with the sample stories. See docs/operations.md.
name: wirecoder

x-wirecoder: &wirecoder
  build: ../..
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 35s
  depends_on:
    kafka: {condition: service_healthy}
  environment:
    WIRECODER_KAFKA: kafka:19092
    WIRECODER_TOKEN: ${WIRECODER_TOKEN:?set it to a secret of your own, which opens the desk and the API}
    # Far above the default, so that the audit's panels fill within minutes.
    WIRECODER_AUDIT_SHARE: "0.2"

services:
  kafka:
    image: apache/kafka:4.3.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 15s
      start_period: 2m

  replica-1:
    <<: *wirecoder
    ports: ["127.0.0.1:8480:8480"]
    volumes: ["replica-1:/data"]

  replica-2:
    <<: *wirecoder
    ports: ["127.0.0.1:8481:8480"]
    volumes: ["replica-2:/data"]

  feed:
    <<: *wirecoder
    entrypoint: [/opt/wirecoder/bin/python, /feed.py]
    command: ["kafka:19092"]
    environment: {}
    init: true
    volumes: ["./feed.py:/feed.py:ro"]
    healthcheck: {disable: true}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["../prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:12.3.1
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ../grafana/datasources.yml:/etc/grafana/provisioning/datasources/wirecoder.yml:ro
      - ../grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/wirecoder.yml:ro
      - ../grafana/wirecoder.json:/etc/dashboards/wirecoder.json:ro
    environment:
      # Anyone on this machine may look, and there is no account to change anything with.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/dashboards/wirecoder.json

volumes:
  kafka:
  replica-1:
  replica-2:
  prometheus:
