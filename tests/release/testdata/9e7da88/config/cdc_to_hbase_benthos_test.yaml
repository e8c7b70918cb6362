tests:
  - name: DDL and DML reach the output as they are, with every digit of a long
    target_processors: /pipeline/processors
    input_batch:
      - content: &ddl '{"table":"HR.STAFF","schema":"{\"type\":\"record\",\"name\":\"columns\",\"fields\":[{\"name\":\"ID\",\"type\":\"long\"}]}"}'
      - content: &dml '{"table":"HR.STAFF","schema":"{\"type\":\"record\",\"name\":\"columns\",\"fields\":[{\"name\":\"ID\",\"type\":\"long\"}]}","op_type":"I","primary_keys":["ID"],"change":{"ID":9007199254740993}}'
    output_batches:
      - - content_equals: *ddl
        - content_equals: *dml
