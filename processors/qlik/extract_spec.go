package qlik

import "github.com/redpanda-data/benthos/v4/public/service"

func extractSpec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Mapping").
		Summary("Turns a Qlik Replicate change event into the row that it carries.").
		Description(`The row is the event's `+"`data`"+`, with its columns, their order and their digits unchanged. An `+"`atMSG`"+` envelope is opened first. The key, the timestamp and existing headers stay as they are, and a schema is narrowed to the row's.

Tombstones and metadata (`+"`MD`"+`) messages are dropped. A message fails if it is not a JSON object, has no `+"`headers.operation`"+`, lacks the row that is needed, or is an envelope whose `+"`message`"+` is binary, which `+"`qlik_decode`"+` reads.`).
		Fields(
			service.NewStringAnnotatedEnumField("delete_mode", map[string]string{
				string(deleteApply): "A delete becomes a tombstone.",
				string(deleteSkip):  "A delete is dropped.",
				string(deleteSoft):  "Every row gains `__deleted`, the string `\"true\"` or `\"false\"`. A deleted row is `beforeData`, or `data` if the event has none.",
			}).Description("What a `DELETE` becomes. Every other operation gives the row.").Default(string(deleteApply)),
			service.NewStringListField("add_fields").
				Description("Event headers to add to the row as strings, each as `__name`. A null or absent one gives null, bytes give upper-case hex, and a column of the same name is replaced. The names are "+headerList+".").
				Example([]string{"operation", "timestamp"}).Default([]string{}),
			service.NewStringListField("add_headers").
				Description("Event headers to add as record headers, each as `__name`, on tombstones too. A null or absent one adds nothing.").
				Example([]string{"transactionId"}).Default([]string{}),
			service.NewStringAnnotatedEnumField("key_changes", map[string]string{
				keyChangesUpdate: "The new row alone, so a sink keeps the old one too. The first is warned of.",
				keyChangesSplit:  "A delete of the old row, which follows `delete_mode`, and an insert of the new. A Kafka key that is a JSON object gets each row's values, a null one stays null, and any other is kept with a warning.",
			}).Description("What an update that changes the primary key becomes. It needs the event's `beforeData`.").Default(keyChangesUpdate),
			service.NewStringListField("primary_keys").
				Description("The key columns, which also become `nekton_primary_keys`. If empty, they are that metadata's, as `qlik_decode` sets it. Where they are known, a tombstone has its row's key in `nekton_deleted_key`.").
				Default([]string{}),
			service.NewStringAnnotatedEnumField("uncaptured", map[string]string{
				string(uncapturedKeep): "It stays null, which erases the value in a sink. The first is warned of.",
				string(uncapturedOmit): "It is left out, for a sink that updates only the columns that it is given.",
				string(uncapturedFail): "The record is bad, unless it is a delete.",
			}).Description("What becomes of a column that the event's `columnMask` says was not captured.").Default(string(uncapturedKeep)),
		).
		Example("Soft deletes", "Keeps deleted rows, and notes the operation in each.", `
pipeline:
  processors:
    - qlik_extract_new_record_state:
        delete_mode: soft
        add_fields: [operation, timestamp]
        add_headers: [transactionId]
`)
}

type deleteMode string

const (
	deleteApply deleteMode = "apply"
	deleteSkip  deleteMode = "skip"
	deleteSoft  deleteMode = "soft"
)

const (
	keyChangesUpdate = "update"
	keyChangesSplit  = "split"
)

type uncapturedMode string

const (
	uncapturedKeep uncapturedMode = "keep"
	uncapturedOmit uncapturedMode = "omit"
	uncapturedFail uncapturedMode = "fail"
)

const (
	addedPrefix   = "__"
	deletedColumn = "__deleted"
)
