pipeline: pipelines/metadata.yaml
group: metadata
source: in
sinks: {out: 1}
records:
  - {key: "1", value: "{}", headers: [[trace, a], [trace, b]]}
  - {key: null, value: null}
  - key: '{"schema":{"type":"int32"},"payload":3}'
    value: '{"schema":{"type":"struct","name":"Order","fields":[{"field":"day","type":"int32","name":"org.apache.kafka.connect.data.Date","optional":true}]},"payload":{"day":2}}'
    headers: [[step, decode]]
  - {key: "4", value: '{"id":"4"}', headers: [[step, rules]]}
  - {key: "5", value: '{"id":"5"}', headers: [[step, ably]]}
