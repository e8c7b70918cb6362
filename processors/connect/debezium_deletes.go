package connect

import (
	"cmp"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
)

// deleteHandling is what a delete event becomes, in Debezium's older words.
type deleteHandling string

const (
	dropDeletes      deleteHandling = "drop"
	tombstoneDeletes deleteHandling = "none"
	rewriteDeletes   deleteHandling = "rewrite"
)

// deletion is what happens to a delete event and to the tombstone after it.
type deletion struct {
	deletes        deleteHandling
	keepTombstones bool
}

var deletionModes = map[string]deletion{
	"drop":                   {dropDeletes, false},
	"tombstone":              {tombstoneDeletes, false},
	"delete-to-tombstone":    {tombstoneDeletes, false},
	"rewrite":                {rewriteDeletes, false},
	"rewrite-with-tombstone": {rewriteDeletes, true},
}

func deletionFields() []*service.ConfigField {
	return []*service.ConfigField{
		service.NewStringAnnotatedEnumField("delete_tombstone_handling_mode", map[string]string{
			"drop":                   "Deletes and tombstones are dropped.",
			"tombstone":              "A delete becomes a tombstone, and the tombstone that follows it is dropped.",
			"delete-to-tombstone":    "The same as `tombstone`.",
			"rewrite":                "Every row gains `__deleted`, the string `\"true\"` or `\"false\"`, and a delete gives its `before`. Tombstones are dropped.",
			"rewrite-with-tombstone": "As `rewrite`, but tombstones are kept.",
		}).Description("What deletes and tombstones become. It overrides the two older options. If none of the three is set, it is `tombstone`.").Optional(),
		service.NewStringAnnotatedEnumField("delete_handling_mode", map[string]string{
			string(dropDeletes):      "A delete is dropped.",
			string(tombstoneDeletes): "A delete becomes a tombstone.",
			string(rewriteDeletes):   "Every row gains `__deleted`, and a delete gives its `before`.",
		}).Description("The older option for deletes. If only `drop_tombstones` is set, it is `drop`.").Optional(),
		service.NewBoolField("drop_tombstones").
			Description("The older option for tombstones. If only `delete_handling_mode` is set, it is true.").Optional(),
	}
}

func readDeletion(c plugin.Config) deletion {
	mode := plugin.Enum(c, "delete_tombstone_handling_mode", "drop", "tombstone", "delete-to-tombstone", "rewrite", "rewrite-with-tombstone")
	older := plugin.Enum(c, "delete_handling_mode", dropDeletes, tombstoneDeletes, rewriteDeletes)
	if mode != "" || older == "" && !c.Has("drop_tombstones") {
		return deletionModes[cmp.Or(mode, "tombstone")]
	}
	return deletion{cmp.Or(older, dropDeletes), c.Has("drop_tombstones") && !c.Bool("drop_tombstones")}
}
