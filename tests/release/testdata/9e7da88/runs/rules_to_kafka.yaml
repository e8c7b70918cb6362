pipeline: config/rules_to_kafka.yaml
group: nekton-rules
source: orders
sinks: {orders.actions: 1, orders.dead: 1}
samples: resources/samples/rules_orders.tsv
