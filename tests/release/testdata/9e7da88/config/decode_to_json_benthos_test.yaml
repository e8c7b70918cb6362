tests:
  - name: Connect's logical types read naturally
    target_processors: /pipeline/processors
    environment: {FORMAT: connect_json}
    input_batch:
      - content: |
          {"schema":{"type":"struct","fields":[
            {"field":"total","type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}},
            {"field":"due","type":"int32","name":"org.apache.kafka.connect.data.Date"}]},
           "payload":{"total":"LxI=","due":18292}}
    output_batches:
      - - content_equals: '{"total":120.50,"due":"2020-01-31"}'

  - name: XML becomes an object of strings
    target_processors: /pipeline/processors
    environment: {FORMAT: xml}
    input_batch:
      - content: '<order id="7"><line>a</line><line>b</line></order>'
    output_batches:
      - - content_equals: '{"id":"7","line":["a","b"]}'

  - name: a tombstone passes
    target_processors: /pipeline/processors
    input_batch:
      - content: ""
        metadata: {kafka_tombstone_message: true}
    output_batches:
      - - content_equals: ""
          bloblang: "!errored()"
