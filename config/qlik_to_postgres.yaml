# Every table of a Qlik Replicate task in, a PostgreSQL table that mirrors each out.
input:
  kafka:
    seed_brokers: ["${KAFKA_BROKERS:localhost:9092}"]
    topics: ['${SOURCE_TOPICS:sap\..*}']
    regexp_topics: true
    consumer_group: "${CONSUMER_GROUP:sap-to-postgres}"

pipeline:
  processors:
    - qlik_decode:
        metadata:
          topic: "${METADATA_TOPIC:sap-metadata}"
          seed_brokers: ["${KAFKA_BROKERS:localhost:9092}"]
        zero_dates: as_null_except_keys
    - qlik_extract_new_record_state:
        delete_mode: apply
        key_changes: split
        uncaptured: omit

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
