"""Prints records that confluent-kafka writes, given a registry's URL: hex, one a line."""

import json
import sys

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.message import Message

AVRO: str = json.dumps({"type": "record", "name": "Order", "fields": [
    {"name": "id", "type": ["null", "string", "long"]},
    {"name": "at", "type": {"type": "long", "logicalType": "timestamp-micros"}},
    {"name": "counts", "type": {"type": "map", "values": "int"}},
]})

JSON: str = json.dumps({"title": "Order", "type": "object", "properties": {
    "due": {"type": "string", "format": "date"},
    "note": {"type": ["string", "null"]},
}})

PROTOBUF: str = """
name: "shop.proto" syntax: "proto3"
message_type { name: "First" }
message_type {
  name: "Refund"
  field { name: "id" number: 1 label: LABEL_OPTIONAL type: TYPE_UINT64 }
  field { name: "card" number: 2 label: LABEL_OPTIONAL type: TYPE_STRING oneof_index: 0 }
  field { name: "voucher" number: 3 label: LABEL_OPTIONAL type: TYPE_STRING oneof_index: 0 }
  field { name: "labels" number: 4 label: LABEL_REPEATED type: TYPE_MESSAGE type_name: ".Refund.LabelsEntry" }
  nested_type {
    name: "LabelsEntry" options { map_entry: true }
    field { name: "key" number: 1 label: LABEL_OPTIONAL type: TYPE_INT32 }
    field { name: "value" number: 2 label: LABEL_OPTIONAL type: TYPE_STRING }
  }
  oneof_decl { name: "target" }
}
"""


def refund_type() -> type[Message]:
    pool = descriptor_pool.DescriptorPool()
    pool.Add(text_format.Parse(PROTOBUF, descriptor_pb2.FileDescriptorProto()))
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Refund"))


def value_of(topic: str) -> SerializationContext:
    return SerializationContext(topic, MessageField.VALUE)


def main(url: str) -> None:
    registry = SchemaRegistryClient({"url": url})
    refund = refund_type()
    by_topic: dict[str, str] = {"subject.name.strategy.type": "TOPIC"}
    for record in (
        AvroSerializer(registry, AVRO, conf=by_topic)({"id": 2**53 + 1, "at": 1_000_001, "counts": {"é": -1}}, value_of("a")),
        ProtobufSerializer(refund, registry, by_topic)(refund(id=4, card="1234", labels={7: "x"}), value_of("p")),
        JSONSerializer(JSON, registry, conf=by_topic)({"due": "2031-04-09", "undeclared": 1}, value_of("j")),
    ):
        print(record.hex())


if __name__ == "__main__":
    main(sys.argv[1])
