pipeline: config/qlik_to_ably.yaml
# The release cannot "run" this file whole: Benthos loses the anchor that the
# unit tests' resource refers to. The rest of the file does not need that resource.
before: "processor_resources:"
group: nekton-orders-ably
source: orders.changes
sinks: {orders.dead: 1}
samples: resources/samples/qlik_orders.tsv
