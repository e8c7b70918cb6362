http: {enabled: false}
input:
  generate:
    count: 1
    mapping: |
      root = """{"data":{"id":1001,"at":"2020-01-31 10:00:00.123"},"headers":{"operation":"INSERT"}}"""
pipeline:
  processors:
    - qlik_extract_new_record_state: {}
    - qlik_timestamp_converter: {fields: [at], target_type: Timestamp}
output:
  reject_errored:
    stdout: {}
