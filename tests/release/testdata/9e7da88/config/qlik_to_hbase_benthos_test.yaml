tests:
  - name: an insert becomes a DML record with typed columns
    target_processors: /pipeline/processors
    input_batch:
      - content: '{"data":{"id":1,"total":"8.50"},"headers":{"operation":"INSERT"}}'
    output_batches:
      - - content_equals: '{"table":"shop.orders","schema":"{\"type\":\"record\",\"name\":\"columns\",\"fields\":[{\"name\":\"id\",\"type\":[\"null\",\"long\"]},{\"name\":\"total\",\"type\":[\"null\",\"string\"]}]}","op_type":"I","primary_keys":["id"],"change":{"id":1,"total":"8.50"}}'

  - name: a column that was not captured is left out
    target_processors: /pipeline/processors
    input_batch:
      - content: '{"data":{"id":1,"note":null,"total":null},"headers":{"operation":"UPDATE","columnMask":"05"}}'
    output_batches:
      - - bloblang: 'this.op_type == "U" && this.change == {"id": 1, "total": null}'

  - name: a new key is a delete and an insert
    target_processors: /pipeline/processors
    input_batch:
      - content: '{"data":{"id":2,"total":"8.50"},"beforeData":{"id":1,"total":"8.50"},"headers":{"operation":"UPDATE"}}'
    output_batches:
      - - bloblang: 'this.op_type == "D" && this.change == {"id": 1}'
        - bloblang: 'this.op_type == "I" && this.change == {"id": 2, "total": "8.50"}'

  - name: an event without its key fails
    target_processors: /pipeline/processors
    environment: {PRIMARY_KEYS: "id, line"}
    input_batch:
      - content: '{"data":{"id":1},"headers":{"operation":"INSERT"}}'
    output_batches:
      - - bloblang: error().contains("primary key \"line\" is missing")
