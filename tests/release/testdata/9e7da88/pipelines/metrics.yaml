# Every component that has a metric, and both ways to get past a bad record.
input:
  broker:
    inputs:
      - kafka: {seed_brokers: ["${KAFKA_BROKERS}"], topics: [in], consumer_group: skips, on_error: skip}
      - kafka: {seed_brokers: ["${KAFKA_BROKERS}"], topics: [in], consumer_group: dead-letters, on_error: dead_letter, dead_letter_topic: dead}

pipeline:
  processors:
    - obfuscate: {fields: [email]}
    - rules_transform: {file: "${RULES_FILE:rules.json}", poll_interval: 100ms}

output:
  switch:
    cases:
      - continue: true
        output:
          kafka: {seed_brokers: ["${KAFKA_BROKERS}"], topic: out}
      - continue: true
        output:
          ems: {endpoint: "${EMS_ENDPOINT:http://127.0.0.1:18080/items}", authorization: AppKey local-only, table: orders}
      - continue: true
        output:
          ably: {key: "${ABLY_API_KEY}", url: "${ABLY_URL}", client_id: metrics, channel: orders}
      - output:
          processors:
            - mapping: 'root = {"data": this, "headers": {"operation": "INSERT"}}'
            - cdc_normalize: {format: qlik, table: orders, primary_keys: [id]}
          hbase: {zookeeper_quorum: ["${HBASE_ZOOKEEPER_QUORUM:127.0.0.1:2181}"]}
