tests:
  - name: a record passes unchanged, JSON or not
    target_processors: /pipeline/processors
    input_batch:
      - content: 'not JSON'
        metadata: {kafka_key: order-1, source: shop}
    output_batches:
      - - content_equals: 'not JSON'
          metadata_equals: {kafka_key: order-1, source: shop}
