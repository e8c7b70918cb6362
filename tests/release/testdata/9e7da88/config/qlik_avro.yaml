# Qlik change events in Avro in, Avro rows with real dates out, as a JDBC sink
# expects them. Deletes become tombstones, and keys pass as they are.
input:
  kafka:
    seed_brokers: ["${KAFKA_BROKERS:localhost:9092}"]
    topics: ["${SOURCE_TOPIC:orders.changes}"]
    consumer_group: "${CONSUMER_GROUP:nekton-orders-avro}"
    on_error: "${ON_ERROR:dead_letter}"
    dead_letter_topic: "${DEAD_LETTER_TOPIC:orders.dead}"

pipeline:
  processors:
    - label: decode
      schema_decode:
        registry: &registry
          url: "${SCHEMA_REGISTRY_URL:http://localhost:8081}"
          username: "${SCHEMA_REGISTRY_USERNAME:}"
          password: |-
            ${SCHEMA_REGISTRY_PASSWORD:}
    - qlik_extract_new_record_state: {}
    - qlik_timestamp_converter: {fields: [ordered_at], target_type: Timestamp}
    - qlik_timestamp_converter: {fields: [due_date], target_type: Date}
    - label: encode
      schema_encode:
        registry: *registry
        subject: "${SINK_TOPIC:orders}-value"
        time_precision: "${TIME_PRECISION:exact}" # connect, if the sink takes microseconds for integers

output:
  kafka:
    seed_brokers: ["${KAFKA_BROKERS:localhost:9092}"]
    topic: "${SINK_TOPIC:orders}"
