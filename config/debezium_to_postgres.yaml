# Every table that a Debezium connector captures in, a PostgreSQL table that mirrors
# each out. For Avro or Protobuf, set FORMAT to registry.
input:
  kafka:
    seed_brokers: ["${KAFKA_BROKERS:localhost:9092}"]
    topics: ['${SOURCE_TOPICS:shop\..+\..+}'] # PREFIX.SCHEMA.TABLE
    regexp_topics: true
    consumer_group: "${CONSUMER_GROUP:shop-to-postgres}"

pipeline:
  processors:
    - schema_decode:
        part: key
        format: "${FORMAT:connect_json}"
        registry:
          url: "${SCHEMA_REGISTRY_URL:http://localhost:8081}"
    - schema_decode:
        format: "${FORMAT:connect_json}"
        registry:
          url: "${SCHEMA_REGISTRY_URL:http://localhost:8081}"
    - connect_extract_new_record_state:
        delete_tombstone_handling_mode: tombstone
        on_unavailable: omit

output:
  sql_upsert:
    driver: "${SQL_DRIVER:postgres}"
    dsn: |-
      ${SQL_DSN:postgres://nekton@localhost:5432/mirror}
    password: |-
      ${SQL_PASSWORD:}
    table: ${! @nekton_table }
    source_primary_keys: true
    create_tables: true
    add_columns: true
