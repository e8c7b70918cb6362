pipeline: config/qlik_to_kafka.yaml
group: nekton-orders
source: orders.changes
sinks: {orders: 1, orders.dead: 1}
samples: resources/samples/qlik_orders.tsv
records: # dead letters keep these as they are
  - {key: !!binary /wAB, value: !!binary AP8=, headers: [[trace, a], [none, null], [empty, ""], [trace, b], [binary, !!binary /v8=]]}
  - {key: null, value: no key}
