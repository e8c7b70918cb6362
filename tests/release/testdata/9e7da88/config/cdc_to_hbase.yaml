# DDL and DML records in, HBase tables out. Each record names its own table,
# key and column types, so no processor is needed.
input:
  kafka:
    seed_brokers: ["${KAFKA_BROKERS:localhost:9092}"]
    topics: ["${SOURCE_TOPIC:cdc.records}"]
    consumer_group: "${CONSUMER_GROUP:nekton-cdc-hbase}"
    on_error: "${ON_ERROR:stop}"
    dead_letter_topic: "${DEAD_LETTER_TOPIC:cdc.dead}"

pipeline:
  processors: []

output:
  hbase:
    zookeeper_quorum: ["${HBASE_ZOOKEEPER_QUORUM:localhost:2181}"]
    column_family: "${HBASE_COLUMN_FAMILY:cdc}"
    compat: ${HBASE_COMPAT:false} # true for tables that CDAP's sink has filled
