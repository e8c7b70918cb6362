# Converted by nekton convert from the connector.
# Stop that before you start this pipeline: they share a consumer group.
#
# It needs these environment variables:
# - ABLY_API_KEY
# - CONNECTOR_NAME

input:
  kafka:
    seed_brokers: ['127.0.0.1:19092']
    topics: [goals]
    # The connector's own group, so that reading resumes at its offsets.
    consumer_group: |-
      connect-${CONNECTOR_NAME}
    start_offset: earliest
    on_error: stop

output:
  ably:
    key: |2-
      ${ABLY_API_KEY}
    client_id: stadium
    channel: '#{topic}'
    message_name: '#{key}!'
    value_format: bytes
    key_format: bytes
    on_failed_mapping: stop
    url: 'http://127.0.0.1:18082'
