# A blank METADATA_TOPIC needs no broker, so each test brings its own metadata.
tests:
  - name: a row is typed, names its table and key, and leaves out what was not captured
    target_processors: /pipeline/processors
    environment: {METADATA_TOPIC: " "}
    input_batch:
      - content: &metadata '{"lineage":{"schema":"sap","table":"VBAK"},"tableStructure":{"tableColumns":{"VBELN":{"ordinal":1,"type":"STRING","primaryKeyPosition":1},"NETWR":{"ordinal":2,"type":"NUMERIC","precision":15,"scale":2},"NOTE":{"ordinal":3,"type":"STRING"}}}}'
      - content: '{"schema":"sap","table":"VBAK","data":{"VBELN":"01","NETWR":"12.50","NOTE":null},"headers":{"operation":"UPDATE","columnMask":"03"}}'
    output_batches:
      - - content_equals: '{"VBELN":"01","NETWR":12.50}'
          bloblang: '@nekton_table == "sap.VBAK" && @nekton_primary_keys == ["VBELN"]'

  - name: a key change deletes the old row and inserts the new
    target_processors: /pipeline/processors
    environment: {METADATA_TOPIC: " "}
    input_batch:
      - content: *metadata
      - content: '{"schema":"sap","table":"VBAK","data":{"VBELN":"02","NETWR":"1","NOTE":"n"},"beforeData":{"VBELN":"01","NETWR":"1","NOTE":"n"},"headers":{"operation":"UPDATE"}}'
    output_batches:
      - - bloblang: '@kafka_tombstone_message && @nekton_deleted_key.parse_json() == {"VBELN": "01"}'
        - content_equals: '{"VBELN":"02","NETWR":1,"NOTE":"n"}'
