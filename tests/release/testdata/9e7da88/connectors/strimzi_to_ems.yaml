apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaConnector
metadata:
  name: bills
spec:
  class: com.celonis.kafka.connect.ems.sink.EmsSinkConnector
  state: running
  config:
    topics.regex: bills\.\p{Lower}{2}
    value.converter: org.apache.kafka.connect.json.JsonConverter
    value.converter.schemas.enable: false
    transforms: flat,cast,hide
    transforms.flat.type: org.apache.kafka.connect.transforms.Flatten$Value
    transforms.flat.delimiter: "_"
    transforms.cast.type: org.apache.kafka.connect.transforms.Cast$Value
    transforms.cast.spec: sum_net:float64, sum_items:int32
    transforms.hide.type: org.apache.kafka.connect.transforms.MaskField$Value
    transforms.hide.fields: client_card
    transforms.hide.replacement: "####"
    connect.ems.endpoint: "http://127.0.0.1:18080/continuous-batch-processing/api/v1/pool/items"
    connect.ems.authorization.key: ${secrets:billing/ems:authorization}
    connect.ems.target.table: rows
    connect.ems.embed.kafka.metadata: false
    connect.ems.obfuscation.fields: client_email
    connect.ems.obfuscation.method: SHA512
    connect.ems.obfuscation.sha512.salt: literal-secret
    connect.ems.commit.records: 1
    connect.ems.inmemfs.enable: true
