# Qlik Replicate change events in, an HBase table that mirrors the source out.
input:
  kafka:
    seed_brokers: ["${KAFKA_BROKERS:localhost:9092}"]
    topics: ["${SOURCE_TOPIC:orders.changes}"]
    consumer_group: "${CONSUMER_GROUP:nekton-orders-hbase}"
    on_error: "${ON_ERROR:dead_letter}"
    dead_letter_topic: "${DEAD_LETTER_TOPIC:orders.dead}"

pipeline:
  processors:
    - cdc_normalize:
        format: qlik
        table: "${HBASE_TABLE:shop.orders}"
        primary_keys: ["${PRIMARY_KEYS:id}"]
        column_types: # other columns are strings
          id: long

output:
  hbase:
    zookeeper_quorum: ["${HBASE_ZOOKEEPER_QUORUM:localhost:2181}"]
