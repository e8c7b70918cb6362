# Converted by nekton convert from the connector seats.
# Stop that before you start this pipeline: they share a consumer group.
#
# It needs these environment variables:
# - ABLY_API_KEY

input:
  kafka:
    seed_brokers: ['127.0.0.1:19092']
    topics: [theatre.seats]
    # The connector's own group, so that reading resumes at its offsets.
    consumer_group: connect-seats
    start_offset: earliest
    on_error: stop

pipeline:
  processors:
    - schema_decode:
        part: key
        format: connect_json
        allow_plain: true
        # As in Connect, a null takes its schema's default.
        replace_null_with_default: true
    - schema_decode:
        format: connect_json
        allow_plain: true
        # As in Connect, a null takes its schema's default.
        replace_null_with_default: true
    # transforms.row
    - connect_extract_new_record_state:
        drop_tombstones: false
    # transforms.id
    - connect_extract_field:
        part: key
        field: seat

output:
  ably:
    key: |2-
      ${ABLY_API_KEY}
    client_id: box-office
    channel: 'seat:#{key}'
    value_format: json
    key_format: json
    on_failed_mapping: skip
    url: 'http://127.0.0.1:18082'
