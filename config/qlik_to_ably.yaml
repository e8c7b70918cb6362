# Qlik Replicate change events in, one Ably channel for each customer out.
input:
  kafka:
    seed_brokers: ["${KAFKA_BROKERS:localhost:9092}"]
    topics: ["${SOURCE_TOPIC:orders.changes}"]
    consumer_group: "${CONSUMER_GROUP:nekton-orders-ably}"
    on_error: "${ON_ERROR:dead_letter}"
    dead_letter_topic: "${DEAD_LETTER_TOPIC:orders.dead}"

pipeline:
  processors:
    - qlik_extract_new_record_state: &unwrap
        delete_mode: soft # a tombstone would not say whose order it was
        add_fields: [operation]

output:
  ably:
    key: "${ABLY_API_KEY:}"
    url: "${ABLY_URL:}"
    client_id: order-feed
    channel: &channel "customer:#{value.customer}"
    message_name: &name "#{value.__operation}"
    rate_limits: # nine tenths of what Ably allows a channel
      channel_publishes: 45
      channel_bytes: 940000

# Only the unit tests use this: the same steps, then the output's templates.
processor_resources:
  - label: preview
    processors:
      - qlik_extract_new_record_state: *unwrap
      - ably_preview: {channel: *channel, message_name: *name}
