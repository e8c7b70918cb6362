tests:
  - name: a large unpaid order raises an alert under its own key
    target_processors: /pipeline/processors
    input_batch:
      - content: '{"id":1,"status":"open","total":1250.5,"customer":{"name":"Café Nord"}}'
        metadata: {kafka_key: "1", trace: abc}
    output_batches:
      - - content_equals: '{"alert":"Café Nord owes 1250.5 for order 1","phone":null}'
          metadata_equals: {kafka_key: "1", trace: abc, nekton_rule_name: large-unpaid}

  - name: two matching rules emit in order
    target_processors: /pipeline/processors
    input_batch:
      - content: '{"id":2,"status":"PAID","note":"Please refnud it","lines":[{"sku":"MUG","qty":1}]}'
    output_batches:
      - - content_equals: '{"pick":[{"order":2,"line":0,"sku":"MUG","qty":1}]}'
          bloblang: '@nekton_rule_index == 1'
        - content_equals: '{"ticket":"order-2","note":"Please refnud it"}'
          bloblang: '@nekton_rule_index == 2'

  - name: unmatched records, non-objects and tombstones are dropped
    target_processors: /pipeline/processors
    input_batch:
      - content: '{"id":3,"status":"open","total":12.0}'
      - content: '[1]'
      - content: ""
        metadata: {kafka_tombstone_message: true}
    output_batches: []

  - name: a record that a template does not fit fails and keeps its payload
    target_processors: /pipeline/processors
    input_batch:
      - content: '{"id":4,"total":4000}'
    output_batches:
      - - content_equals: '{"id":4,"total":4000}'
          bloblang: error().contains("\"customer.name\" is missing")
