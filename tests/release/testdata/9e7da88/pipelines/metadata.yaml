# Writes each record's metadata as its value, with the types that a mapping sees.
input:
  kafka: {seed_brokers: ["${KAFKA_BROKERS}"], topics: [in], consumer_group: metadata}

pipeline:
  processors:
    - switch:
        - check: '@step == "decode"'
          processors:
            - schema_decode: {format: connect_json}
            - schema_decode: {format: connect_json, part: key}
        - check: '@step == "rules"'
          processors:
            - rules_transform: {rules: [{name: all, query: "id:*", template: "{{$this}}"}]}
        - check: '@step == "ably"'
          processors:
            - ably_preview: {channel: "order:#{value.id}", message_name: "#{topic}"}
    - mapping: |
        root = metadata().with(
          "kafka_key", "kafka_topic", "kafka_partition", "kafka_offset", "kafka_timestamp_ms", "kafka_tombstone_message",
          "nekton_rule_name", "nekton_rule_index", "nekton_ably_channel", "nekton_ably_name", "trace",
        ).map_each(item -> "%s %s".format(item.value.type(), item.value.string()))
        root.nekton_schema = if @nekton_schema != null { @nekton_schema.format_json(no_indent: true).parse_json() }
        root.nekton_key_schema = if @nekton_key_schema != null { @nekton_key_schema.format_json(no_indent: true).parse_json() }
        meta added = "by a mapping"
        meta step = deleted()

output:
  kafka: {seed_brokers: ["${KAFKA_BROKERS}"], topic: out}
