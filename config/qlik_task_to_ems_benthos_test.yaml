# A blank METADATA_TOPIC needs no broker, so each test brings its own metadata.
tests:
  - name: a row is typed, and names its table and key
    target_processors: /pipeline/processors
    environment: {METADATA_TOPIC: " "}
    input_batch:
      - content: &metadata '{"lineage":{"schema":"sap","table":"VBAK"},"tableStructure":{"tableColumns":{"VBELN":{"ordinal":1,"type":"STRING","primaryKeyPosition":1},"NETWR":{"ordinal":2,"type":"NUMERIC","precision":15,"scale":2},"ERDAT":{"ordinal":3,"type":"DATE"}}}}'
      - content: '{"data":{"VBELN":"01","NETWR":"12.50","ERDAT":"00000000"},"headers":{"operation":"REFRESH"}}'
        metadata: {kafka_topic: sap.VBAK}
    output_batches:
      - - content_equals: '{"VBELN":"01","NETWR":12.50,"ERDAT":null,"__deleted":"false","__changeSequence":""}'
          bloblang: '@nekton_table == "sap.VBAK" && @nekton_primary_keys == ["VBELN"]'

  - name: a key change deletes the old row and inserts the new
    target_processors: /pipeline/processors
    environment: {METADATA_TOPIC: " "}
    input_batch:
      - content: *metadata
      - content: '{"schema":"sap","table":"VBAK","data":{"VBELN":"02","NETWR":"1","ERDAT":"2026-01-31"},"beforeData":{"VBELN":"01","NETWR":"1","ERDAT":"2026-01-31"},"headers":{"operation":"UPDATE","changeSequence":"7"}}'
    output_batches:
      - - content_equals: '{"VBELN":"01","NETWR":1,"ERDAT":"2026-01-31","__deleted":"true","__changeSequence":"7"}'
        - content_equals: '{"VBELN":"02","NETWR":1,"ERDAT":"2026-01-31","__deleted":"false","__changeSequence":"7"}'

  - name: an uncaptured column fails its record
    target_processors: /pipeline/processors
    environment: {METADATA_TOPIC: " "}
    input_batch:
      - content: *metadata
      - content: '{"schema":"sap","table":"VBAK","data":{"VBELN":"01","NETWR":null,"ERDAT":"2026-01-31"},"headers":{"operation":"UPDATE","columnMask":"05"}}'
    output_batches:
      - - bloblang: error().contains("column \"NETWR\" was not captured")
