pipeline: converted/bytes_to_ably.yaml
env: [CONNECTOR_NAME=match]
group: connect-match
source: goals
records:
  - {key: home, value: !!binary /wE=, headers: [[minute, "90"]]}
