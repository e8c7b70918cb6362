# Converted by nekton convert from the connector purchases.
# Stop that before you start this pipeline: they share a consumer group.
#
# It needs these environment variables:
# - EMS_KEY

input:
  kafka:
    seed_brokers: ['127.0.0.1:19092']
    topics: [qlik.BUY.PURCHASES]
    # The connector's own group, so that reading resumes at its offsets.
    consumer_group: connect-purchases
    start_offset: earliest
    on_error: dead_letter
    dead_letter_topic: dead
    # One file for each partition, at the first of these limits.
    batching:
      count: 3
      period: 1s

pipeline:
  processors:
    - schema_decode:
        format: registry
        registry:
          url: 'http://127.0.0.1:18081'
        # As in Connect, a null takes its schema's default.
        replace_null_with_default: true
    # transforms.row
    - qlik_extract_new_record_state:
        delete_mode: soft
    # transforms.at
    - qlik_timestamp_converter:
        fields: [ordered_at]
        target_type: Timestamp
        # Keeps milliseconds, and ignores text after the format, as ReplicateTimestampConverter did.
        compat: true
    # transforms.due
    - qlik_timestamp_converter:
        fields: [due_date]
        target_type: Date
        # Keeps milliseconds, and ignores text after the format, as ReplicateTimestampConverter did.
        compat: true
    - flatten: {}

output:
  ems:
    endpoint: 'http://127.0.0.1:18080/continuous-batch-processing/api/v1/pool/items'
    authorization: |-
      AppKey ${EMS_KEY}
    table: rows
    primary_keys: [id]
    embed_kafka_metadata: false
    decimals_to_double: true
    # As the connector wrote them: microseconds are plain INT64, and a null takes its default.
    compat: true
    max_file_bytes: 500000
    error_policy: retry
