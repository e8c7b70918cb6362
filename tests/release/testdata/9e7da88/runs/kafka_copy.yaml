pipeline: config/kafka_copy.yaml
group: nekton-copy
source: orders
sinks: {orders.copy: 3} # a key must stay in its partition
records:
  - {key: "1001", value: first, headers: [[trace, a], [none, null], [empty, ""], [trace, b], [kafka_key, reserved]]}
  - {key: "1002", value: ""}
  - {key: "1003", value: null}
  - {key: "", value: empty key}
  - {key: !!binary /wAB, value: !!binary AP8=, headers: [[binary, !!binary /v8=]]}
  - {key: "1001", value: second}
