pipeline: converted/rules.yaml
group: pricing
source: payments
sinks: {receipts: 1}
records:
  - {key: "1", value: '{"amount":12,"shop":"Old Town"}'}
  - {key: "2", value: '{"amount":12,"shop":"mall"}'}
  - {key: "3", value: '{"z":1,"amount":100}'}
