package hbase

import (
	"strings"
	"time"

	"github.com/nekton/nekton/internal/client/hbase"
	"github.com/nekton/nekton/internal/plugin"
)

type config struct {
	cluster       hbase.Config
	family        string
	clockTable    hbase.Table
	maxCellBytes  int
	createMissing bool
	missingWait   time.Duration
	deleteNulls   bool
	compat        bool
}

func readConfig(c plugin.Config) *config {
	conf := &config{
		cluster:       readCluster(c),
		family:        c.NonBlank("column_family"),
		clockTable:    splitTableName(c.NonBlank("clock_table"), false),
		maxCellBytes:  c.Int("max_cell_bytes", 1),
		createMissing: c.Bool("create_missing_tables"),
		missingWait:   c.Duration("missing_table_wait", 0),
		deleteNulls:   c.Bool("delete_null_cells"),
		compat:        c.Bool("compat"),
	}
	c.Check("column_family", hbase.ValidateFamily(conf.family))
	c.Check("clock_table", conf.clockTable.Validate())
	if conf.compat && conf.deleteNulls {
		c.Failf("delete_null_cells", "cannot go with compat, under which null is an empty cell")
	}
	return conf
}

// splitTableName reads "table" or "namespace.table".
func splitTableName(name string, compat bool) hbase.Table {
	namespace, rest, dotted := strings.Cut(name, ".")
	switch {
	case !dotted:
		return hbase.Table{Namespace: hbase.DefaultNamespace, Name: name}
	case compat:
		second, _, _ := strings.Cut(rest, ".")
		return hbase.Table{Namespace: hbase.DefaultNamespace, Name: second}
	}
	return hbase.Table{Namespace: namespace, Name: rest}
}
