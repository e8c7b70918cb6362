# Copies topics as they are: keys, values, timestamps and headers.
input:
  kafka:
    seed_brokers: ["${KAFKA_BROKERS:localhost:9092}"]
    topics: ["${SOURCE_TOPIC:orders}"]
    consumer_group: "${CONSUMER_GROUP:nekton-copy}"

pipeline:
  processors: []

output:
  kafka:
    seed_brokers: ["${SINK_BROKERS:localhost:9092}"]
    topic: "${SINK_TOPIC:orders.copy}"
