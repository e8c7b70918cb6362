# Converted by nekton convert from the connector returns.
# Stop that before you start this pipeline: they share a consumer group.
#
# It needs these environment variables:
# - EMS_AUTHORIZATION

input:
  kafka:
    seed_brokers: ['127.0.0.1:19092']
    topics: [returns]
    # The connector's own group, so that reading resumes at its offsets.
    consumer_group: connect-returns
    start_offset: earliest
    on_error: stop
    # One file for each partition, at the first of these limits.
    batching:
      count: 1
      period: 1s

pipeline:
  processors:
    - schema_decode:
        format: connect_json
        # As in Connect, a null takes its schema's default.
        replace_null_with_default: true
    - flatten: {}

output:
  ems:
    endpoint: 'http://127.0.0.1:18080/continuous-batch-processing/api/v1/pool/items'
    authorization: |2-
      ${EMS_AUTHORIZATION}
    table: rows
    connection_id: west
    # As the connector wrote them: microseconds are plain INT64, and a null takes its default.
    compat: true
    max_file_bytes: 1000000
