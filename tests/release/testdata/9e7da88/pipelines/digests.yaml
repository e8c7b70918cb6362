# Digests that are stored must go on matching new ones.
input:
  kafka: {seed_brokers: ["${KAFKA_BROKERS}"], topics: [in], consumer_group: digests}

pipeline:
  processors:
    - obfuscate: {fields: [sha1], method: sha1}
    - obfuscate: {fields: [sha512], method: sha512, salt: pepper}

output:
  kafka: {seed_brokers: ["${KAFKA_BROKERS}"], topic: out}
