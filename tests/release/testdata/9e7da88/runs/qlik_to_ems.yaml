pipeline: config/qlik_to_ems.yaml
env: [COMMIT_INTERVAL=200ms]
group: nekton-orders-ems
source: orders.changes
sinks: {orders.dead: 1}
samples: resources/samples/qlik_orders_ems.tsv
