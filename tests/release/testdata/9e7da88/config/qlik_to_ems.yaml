# Qlik Replicate change events in, an upserted Celonis EMS table out. EMS cannot
# delete, so a deleted row stays, with __deleted set to "true".
input:
  kafka:
    seed_brokers: ["${KAFKA_BROKERS:localhost:9092}"]
    topics: ["${SOURCE_TOPIC:orders.changes}"]
    consumer_group: "${CONSUMER_GROUP:nekton-orders-ems}"
    on_error: "${ON_ERROR:dead_letter}"
    dead_letter_topic: "${DEAD_LETTER_TOPIC:orders.dead}"
    batching: # one file for each partition, at the first of these
      count: ${COMMIT_RECORDS:50000}
      period: "${COMMIT_INTERVAL:30s}"

pipeline:
  processors:
    - qlik_extract_new_record_state:
        delete_mode: soft
    - qlik_timestamp_converter:
        fields: ["${TIMESTAMP_FIELD:ordered_at}"]
        target_type: Timestamp
    - obfuscate:
        fields: ["${OBFUSCATE_FIELDS:email}"]
    - flatten: {}

output:
  ems:
    endpoint: "${EMS_ENDPOINT:http://127.0.0.1:8080/continuous-batch-processing/api/v1/pool/items}"
    authorization: |-
      ${EMS_AUTHORIZATION:AppKey unset}
    table: "${EMS_TABLE:orders}"
    primary_keys: ["${PRIMARY_KEYS:id}"]
    decimals_to_double: true
    error_policy: retry
    retry_interval: "${RETRY_INTERVAL:30s}"
