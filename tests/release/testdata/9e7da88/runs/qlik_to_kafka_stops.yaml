pipeline: config/qlik_to_kafka.yaml
env: [ON_ERROR=stop]
group: nekton-orders
source: orders.changes
sinks: {orders: 1, orders.dead: 1}
stops: true
records:
  - {key: "1", value: '{"data":{"id":1},"headers":{"operation":"INSERT"}}'}
  - {key: "2", value: not JSON}
