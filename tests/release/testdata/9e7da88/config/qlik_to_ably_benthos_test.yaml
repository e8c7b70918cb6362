tests:
  - name: a change goes to its customer's channel, named after the operation
    target_processors: preview
    input_batch:
      - content: '{"data":{"id":1,"customer":"acme"},"headers":{"operation":"INSERT"}}'
      - content: '{"data":{"id":2,"customer":42},"beforeData":{"id":2,"customer":42},"headers":{"operation":"UPDATE"}}'
    output_batches:
      - - content_equals: '{"id":1,"customer":"acme","__deleted":"false","__operation":"INSERT"}'
          metadata_equals: {nekton_ably_channel: "customer:acme", nekton_ably_name: INSERT}
        - metadata_equals: {nekton_ably_channel: "customer:42", nekton_ably_name: UPDATE}

  - name: a delete still reaches its customer
    target_processors: preview
    input_batch:
      - content: '{"data":null,"beforeData":{"id":1,"customer":"acme"},"headers":{"operation":"DELETE"}}'
    output_batches:
      - - json_contains: {id: 1, __deleted: "true"}
          metadata_equals: {nekton_ably_channel: "customer:acme", nekton_ably_name: DELETE}

  - name: an order with no customer fails to map
    target_processors: preview
    input_batch:
      - content: '{"data":{"id":1,"customer":null},"headers":{"operation":"INSERT"}}'
    output_batches:
      - - bloblang: 'error().contains("#{value.customer}: it is null")'
