pipeline: converted/strimzi_to_ems.yaml
env: [OBFUSCATION_SALT=salt]
group: connect-bills
source: bills.no
records:
  - value: '{"sum":{"net":"8.5","items":"3"},"client":{"card":"4111","email":"buyer@example.com"}}'
