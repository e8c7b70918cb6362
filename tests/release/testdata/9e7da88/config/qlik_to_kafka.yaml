# Qlik Replicate change events in, plain rows out. Deletes become tombstones.
input:
  kafka:
    seed_brokers: ["${KAFKA_BROKERS:localhost:9092}"]
    topics: ["${SOURCE_TOPIC:orders.changes}"]
    consumer_group: "${CONSUMER_GROUP:nekton-orders}"
    on_error: "${ON_ERROR:dead_letter}"
    dead_letter_topic: "${DEAD_LETTER_TOPIC:orders.dead}"

pipeline:
  processors:
    - qlik_extract_new_record_state:
        delete_mode: "${DELETE_MODE:apply}"
        add_headers: [operation]

output:
  kafka:
    seed_brokers: ["${KAFKA_BROKERS:localhost:9092}"]
    topic: "${SINK_TOPIC:orders}"
