# Converted by nekton convert from the connector bills.
# Stop that before you start this pipeline: they share a consumer group.
#
# It needs these environment variables:
# - OBFUSCATION_SALT
# - EMS_AUTHORIZATION

input:
  kafka:
    seed_brokers: ['127.0.0.1:19092']
    # In Java: bills\.\p{Lower}{2}
    topics: ['^(?:bills\.[[:lower:]]{2})$']
    regexp_topics: true
    # The connector's own group, so that reading resumes at its offsets.
    consumer_group: connect-bills
    start_offset: earliest
    on_error: stop
    # One file for each partition, at the first of these limits.
    batching:
      count: 1
      period: 10s

pipeline:
  processors:
    # transforms.flat
    - connect_flatten:
        delimiter: '_'
    # transforms.cast
    - connect_cast:
        spec: ['sum_net:float64', 'sum_items:int32']
        read_as: json
    # transforms.hide
    - connect_mask_field:
        fields: [client_card]
        replacement: '####'
    - obfuscate:
        fields: [client_email]
        match_columns: true
        method: sha512
        salt: |2-
          ${OBFUSCATION_SALT}
        # Matches the digests in the table: the connector hashes twice, and leaves the salt out.
        compat: true
    - flatten: {}

output:
  ems:
    endpoint: 'http://127.0.0.1:18080/continuous-batch-processing/api/v1/pool/items'
    authorization: |2-
      ${EMS_AUTHORIZATION}
    table: rows
    embed_kafka_metadata: false
    # As the connector wrote them: microseconds are plain INT64, and a null takes its default.
    compat: true
    max_file_bytes: 20000000
    in_memory: true
