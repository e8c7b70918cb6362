pipeline: pipelines/ems_types.yaml
env: [COMPAT=true]
group: types
source: in
sinks: {dead: 1}
records:
  - value: |-
      {"schema":{"type":"struct","fields":[
        {"field":"id","type":"int64"},
        {"field":"flag","type":"boolean"},
        {"field":"tiny","type":"int8"},
        {"field":"small","type":"int16"},
        {"field":"count","type":"int32"},
        {"field":"ratio","type":"float"},
        {"field":"weight","type":"double"},
        {"field":"text","type":"string"},
        {"field":"raw","type":"bytes"},
        {"field":"price","type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2","connect.decimal.precision":"9"}},
        {"field":"day","type":"int32","name":"org.apache.kafka.connect.data.Date"},
        {"field":"clock","type":"int32","name":"org.apache.kafka.connect.data.Time"},
        {"field":"at","type":"int64","name":"org.apache.kafka.connect.data.Timestamp"},
        {"field":"dbz_day","type":"int32","name":"io.debezium.time.Date"},
        {"field":"dbz_clock","type":"int64","name":"io.debezium.time.MicroTime"},
        {"field":"dbz_at","type":"int64","name":"io.debezium.time.MicroTimestamp"},
        {"field":"dbz_zoned","type":"string","name":"io.debezium.time.ZonedTimestamp"},
        {"field":"note","type":"string","optional":true,"default":"none"}]},
      "payload":{"id":9007199254740993,"flag":true,"tiny":-8,"small":16,"count":-32,"ratio":1.5,"weight":0.1234567890123,"text":"Café","raw":"AP8=","price":"z8c=","day":20484,"clock":36000123,"at":1769853600123,"dbz_day":20484,"dbz_clock":36000123456,"dbz_at":1769853600123456,"dbz_zoned":"2026-01-31T10:00:00.123456Z","note":null}}
