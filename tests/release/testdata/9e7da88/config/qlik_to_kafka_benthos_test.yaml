tests:
  - name: an update becomes its new row, with every digit
    target_processors: /pipeline/processors
    input_batch:
      - content: '{"data":{"id":9007199254740993,"total":1.10},"beforeData":{"id":9007199254740993,"total":1},"headers":{"operation":"UPDATE"}}'
        metadata: {kafka_key: "7"}
    output_batches:
      - - content_equals: '{"id":9007199254740993,"total":1.10}'
          metadata_equals: {kafka_key: "7", __operation: UPDATE}

  - name: a delete becomes a tombstone
    target_processors: /pipeline/processors
    input_batch:
      - content: '{"data":{"id":1},"beforeData":null,"headers":{"operation":"DELETE"}}'
    output_batches:
      - - content_equals: ""
          metadata_equals: {kafka_tombstone_message: true, __operation: DELETE}

  - name: a soft delete keeps the row
    target_processors: /pipeline/processors
    environment: {DELETE_MODE: soft}
    input_batch:
      - content: '{"data":null,"beforeData":{"id":1},"headers":{"operation":"DELETE"}}'
    output_batches:
      - - content_equals: '{"id":1,"__deleted":"true"}'

  - name: a broken event fails and keeps its payload
    target_processors: /pipeline/processors
    input_batch:
      - content: '{"data":'
    output_batches:
      - - content_equals: '{"data":'
          bloblang: error().contains("ends too early")
