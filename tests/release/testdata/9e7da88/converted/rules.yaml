# Converted by nekton convert from the kafka-transform application pricing.
# Stop that before you start this pipeline: they share a consumer group.

input:
  kafka:
    seed_brokers: ['127.0.0.1:19092']
    topics: [payments]
    # The application's own group, so that reading resumes at its offsets.
    consumer_group: pricing
    on_error: stop
    start_offset: earliest

pipeline:
  processors:
    - rules_transform:
        # \u0024 is a dollar sign that must not start an environment variable.
        rules: |-
          [
            {
              "query": "amount:[\\-5 TO 100} AND shop:\"old town\"",
              "template": {
                "text": "paid \u0024{{amount}} #1 \\o/",
                "a": 1.0
              }
            },
            {
              "query": "amount:[100 TO *]",
              "template": "{{$this}}"
            }
          ]

output:
  kafka:
    seed_brokers: ['127.0.0.1:19092']
    # Headers are kept. To drop them, as kafka-transform did, add exclude_header_prefixes: ['']
    topic: receipts
