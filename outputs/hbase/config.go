package hbase

import (
	"net"
	"strconv"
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
		cluster: hbase.Config{
			ZooKeeper:   readAddresses(c, "zookeeper_quorum", "2181"),
			ZnodeParent: c.NonBlank("zookeeper_znode_parent"),
			Masters:     readAddresses(c, "masters", "16000"),
			User:        c.NonBlank("user"),
			TLS:         c.TLS("tls"),
			Timeout:     c.Duration("timeout", time.Millisecond),
		},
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
	if (len(conf.cluster.ZooKeeper) == 0) == (len(conf.cluster.Masters) == 0) {
		c.Failf("zookeeper_quorum", "set either this or masters")
	}
	if !strings.HasPrefix(conf.cluster.ZnodeParent, "/") {
		c.Failf("zookeeper_znode_parent", "must start with /")
	}
	if conf.compat && conf.deleteNulls {
		c.Failf("delete_null_cells", "cannot go with compat, under which null is an empty cell")
	}
	return conf
}

func readAddresses(c plugin.Config, field, defaultPort string) []string {
	addresses := c.Names(field)
	for i, address := range addresses {
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			host, port = strings.Trim(address, "[]"), defaultPort
		}
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 || host == "" || strings.ContainsAny(host, "/ ") || strings.Contains(host, ":") && net.ParseIP(host) == nil {
			c.Failf(field, "%q is not a host or a host:port", address)
		}
		addresses[i] = net.JoinHostPort(host, port)
	}
	return addresses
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
