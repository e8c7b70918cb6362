tests:
  - name: a change becomes a row that names its table and key, without what is unavailable
    target_processors: /pipeline/processors
    input_batch:
      - content: '{"schema":null,"payload":{"op":"u","before":null,"after":{"id":1,"note":"a","photo":"__debezium_unavailable_value"},"source":{"schema":"public","table":"orders"}}}'
        metadata: &key
          kafka_key: '{"schema":{"type":"struct","fields":[{"field":"id","type":"int32"}]},"payload":{"id":1}}'
    output_batches:
      - - content_equals: '{"id":1,"note":"a"}'
          bloblang: '@nekton_table == "public.orders" && @nekton_primary_keys == ["id"]'

  - name: a delete and its tombstone become one tombstone with the key
    target_processors: /pipeline/processors
    input_batch:
      - content: '{"schema":null,"payload":{"op":"d","before":{"id":1,"note":null},"after":null,"source":{"schema":"public","table":"orders"}}}'
        metadata: *key
      - content: ""
        metadata: {kafka_tombstone_message: true}
    output_batches:
      - - bloblang: '@kafka_tombstone_message && @nekton_table == "public.orders" && @nekton_deleted_key.parse_json() == {"id": 1}'
