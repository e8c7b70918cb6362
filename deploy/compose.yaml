# One broker and the Qlik to Kafka pipeline, for a laptop. In a clone:
#   docker compose -f deploy/compose.yaml up --build
name: nekton

services:
  kafka:
    image: apache/kafka:4.1.1
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,COMPOSE://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://localhost:9092,COMPOSE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,COMPOSE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: COMPOSE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0

  # The broker creates the pipeline's other topics when they are first written.
  source-topic:
    image: apache/kafka:4.1.1
    depends_on: [kafka]
    restart: on-failure
    command: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --create --if-not-exists --topic orders.changes --partitions 3

  nekton:
    build: ..
    depends_on: [kafka]
    command: [run, --set, "http.address=0.0.0.0:4195", config/qlik_to_kafka.yaml]
    environment:
      KAFKA_BROKERS: kafka:19092
    ports: ["127.0.0.1:4195:4195"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    stop_grace_period: 30s # more than shutdown_timeout
