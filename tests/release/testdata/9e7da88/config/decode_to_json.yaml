# Avro, Protobuf or JSON Schema records in, plain JSON out. Set FORMAT to
# connect_json or xml for a topic that needs no registry.
input:
  kafka:
    seed_brokers: ["${KAFKA_BROKERS:localhost:9092}"]
    topics: ["${SOURCE_TOPIC:orders}"]
    consumer_group: "${CONSUMER_GROUP:nekton-orders-json}"
    on_error: "${ON_ERROR:dead_letter}"
    dead_letter_topic: "${DEAD_LETTER_TOPIC:orders.dead}"

pipeline:
  processors:
    - schema_decode:
        format: "${FORMAT:registry}"
        registry:
          url: "${SCHEMA_REGISTRY_URL:http://localhost:8081}"
          username: "${SCHEMA_REGISTRY_USERNAME:}"
          password: |-
            ${SCHEMA_REGISTRY_PASSWORD:}

output:
  kafka:
    seed_brokers: ["${KAFKA_BROKERS:localhost:9092}"]
    topic: "${SINK_TOPIC:orders.json}"
