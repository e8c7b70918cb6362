# JSON records in; out, one record for each rule that matches. Edit the rules while it runs.
input:
  kafka:
    seed_brokers: ["${KAFKA_BROKERS:localhost:9092}"]
    topics: ["${SOURCE_TOPIC:orders}"]
    consumer_group: "${CONSUMER_GROUP:nekton-rules}"
    on_error: "${ON_ERROR:dead_letter}"
    dead_letter_topic: "${DEAD_LETTER_TOPIC:orders.dead}"

pipeline:
  processors:
    - rules_transform:
        # For a rules server, replace this with url: https://...
        file: "${RULES_FILE:resources/rules/orders.json}"

output:
  kafka:
    seed_brokers: ["${KAFKA_BROKERS:localhost:9092}"]
    topic: "${SINK_TOPIC:orders.actions}"
