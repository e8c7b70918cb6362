pipeline: config/qlik_to_hbase.yaml
tables: {"shop:orders": cdc, nekton_clock: c} # as the release creates them
group: nekton-orders-hbase
source: orders.changes
sinks: {orders.dead: 1}
samples: resources/samples/qlik_orders_hbase.tsv
