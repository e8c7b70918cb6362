# Connect's JSON stands in for Avro where a test would need a registry.
tests:
  - name: an event becomes a row with real dates
    target_processors: /pipeline/processors
    mocks:
      decode: {noop: {}}
      encode: {schema_encode: {format: connect_json}}
    input_batch:
      - content: '{"data":{"ordered_at":"2026-01-31 10:00:00.123456","due_date":"1970-01-03"},"headers":{"operation":"INSERT"}}'
    output_batches:
      - - json_equals:
            schema:
              type: struct
              optional: false
              fields:
                - {field: ordered_at, type: int64, optional: true, name: io.debezium.time.MicroTimestamp, version: 1}
                - {field: due_date, type: int32, optional: true, name: org.apache.kafka.connect.data.Date, version: 1}
            payload: {ordered_at: 1769853600123456, due_date: 2}

  - name: a delete becomes a tombstone
    target_processors: /pipeline/processors
    mocks:
      decode: {noop: {}}
    input_batch:
      - content: '{"data":{"id":1},"headers":{"operation":"DELETE"}}'
    output_batches:
      - - content_equals: ""
          metadata_equals: {kafka_tombstone_message: true}

  - name: plain JSON is named as such
    target_processors: /pipeline/processors
    input_batch:
      - content: '{"data":{"id":1}}'
    output_batches:
      - - bloblang: error().contains("looks like plain JSON")
