# Every type of column, under the options that change types.
input:
  kafka: {seed_brokers: ["${KAFKA_BROKERS}"], topics: [in], consumer_group: types, on_error: dead_letter, dead_letter_topic: dead}

pipeline:
  processors:
    - schema_decode: {format: connect_json}

output:
  ems:
    endpoint: "${EMS_ENDPOINT:http://127.0.0.1:18080/items}"
    authorization: AppKey local-only
    table: types
    primary_keys: [id]
    compat: ${COMPAT:false}
    timestamp_precision: "${PRECISION:millis}"
