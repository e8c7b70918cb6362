# Every table of a Qlik Replicate task in, a typed and keyed Celonis EMS table for
# each out. EMS cannot delete, so a deleted row stays, with __deleted set to "true".
input:
  kafka:
    seed_brokers: ["${KAFKA_BROKERS:localhost:9092}"]
    topics: ['${SOURCE_TOPICS:sap\..*}']
    regexp_topics: true
    consumer_group: "${CONSUMER_GROUP:sap-to-ems}"
    batching: # one file for each partition, at the first of these
      count: ${COMMIT_RECORDS:50000}
      period: "${COMMIT_INTERVAL:30s}"

pipeline:
  processors:
    - qlik_decode:
        metadata:
          topic: "${METADATA_TOPIC:sap-metadata}"
          seed_brokers: ["${KAFKA_BROKERS:localhost:9092}"]
        zero_dates: as_null
    - qlik_extract_new_record_state:
        delete_mode: soft
        key_changes: split
        uncaptured: fail
        add_fields: [changeSequence]

output:
  ems:
    endpoint: "${EMS_ENDPOINT:http://127.0.0.1:8080/continuous-batch-processing/api/v1/pool/items}"
    authorization: |-
      ${EMS_AUTHORIZATION:AppKey unset}
    table: ${! @nekton_table }
    source_primary_keys: true
    order_field: __changeSequence # a changed key may move to another partition
    decimals_to_double: true
    retry_interval: "${RETRY_INTERVAL:30s}"
