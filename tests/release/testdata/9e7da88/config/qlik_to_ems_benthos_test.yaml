tests:
  - name: an insert becomes a flat row with a timestamp and no address
    target_processors: /pipeline/processors
    input_batch:
      - content: '{"data":{"id":1,"email":"a@example.com","ship":{"city":"Oslo"},"ordered_at":"2026-01-31 10:00:00.123456"},"headers":{"operation":"INSERT"}}'
    output_batches:
      - - content_equals: '{"id":1,"email":"*****","ship_city":"Oslo","ordered_at":"2026-01-31T10:00:00.123456Z","__deleted":"false"}'

  - name: a delete keeps its row and marks it
    target_processors: /pipeline/processors
    input_batch:
      - content: '{"data":null,"beforeData":{"id":1,"email":"a@example.com"},"headers":{"operation":"DELETE"}}'
    output_batches:
      - - content_equals: '{"id":1,"email":"*****","__deleted":"true"}'

  - name: a field that cannot be masked fails its record
    target_processors: /pipeline/processors
    environment: {OBFUSCATE_FIELDS: "email, phone"}
    input_batch:
      - content: '{"data":{"id":1,"phone":5550100},"headers":{"operation":"INSERT"}}'
    output_batches:
      - - bloblang: error().contains("only text can be obfuscated")
