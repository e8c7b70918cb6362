// Package hbase registers the output that applies change records to HBase.
package hbase

import (
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
)

func init() {
	plugin.RegisterOutput("hbase", spec(), plugin.LintWith(readConfig), newSink)
}

func spec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Services").
		Summary("Applies DDL and DML records to HBase tables, over HBase's native protocol.").
		Description("A DDL record creates its table and namespace. A DML record inserts, updates or deletes the row that its `primary_keys` name. `cdc_normalize` makes both from Qlik, Debezium and GoldenGate events. [HBase](../hbase.md) describes the records, row keys, cells and timestamps.\n\n"+
			"Tombstones are acknowledged and not written. A record is bad if an earlier step failed on it, it is neither DDL nor DML, it lacks a key column, or a value does not fit its type. A cluster that is away is waited for, however long. A missing column family, denied access or refused credentials stop the pipeline.").
		Fields(
			service.NewStringField("site_file").
				Description("The cluster's `hbase-site.xml`, for the quorum, the servers' principals and the protection. The other fields override it.").
				Example("/etc/hbase/conf/hbase-site.xml").Default(""),
			service.NewStringListField("zookeeper_quorum").
				Description("The cluster's ZooKeeper servers, each as `host` or `host:port`. The port defaults to 2181. Set this, `masters` or `site_file`.").
				Example([]string{"zk1", "zk2", "zk3"}).Default([]string{}),
			service.NewStringField("zookeeper_znode_parent").
				Description("The cluster's `zookeeper.znode.parent`.").Default(defaultZnodeParent).Advanced(),
			service.NewStringListField("masters").
				Description("The cluster's masters, to find it without ZooKeeper from HBase 2.3 on. The port defaults to 16000. From 2.5 on, region servers do as well.").
				Example([]string{"master1", "master2:16000"}).Default([]string{}),
			service.NewStringField("column_family").
				Description("The family that holds every column.").Default("cdc"),
			service.NewBoolField("create_missing_tables").
				Description("Create a DML record's table if it does not exist. If false, a missing table stops the pipeline.").Default(true),
			service.NewDurationField("missing_table_wait").
				Description("How long to wait for a table that this process has used and that has vanished, as one does while it is truncated or replaced. After that it is created, or stops the pipeline, like any missing table.").Default("30s").Advanced(),
			service.NewBoolField("delete_null_cells").
				Description("Delete the cell of a column that becomes null. If false, null is an empty cell, like the empty string.").Default(false),
			service.NewStringField("user").
				Description("The user to name in simple authentication. Kerberos has no use for it.").Default("nekton"),
			kerberosField(),
			service.NewTLSToggledField("tls").
				Description("TLS to masters and region servers, from HBase 2.6 on. By default they demand a client certificate. It does not apply to ZooKeeper."),
			plugin.TrustStoreField("tls"),
			plugin.KeyStoreField("tls"),
			service.NewTLSToggledField("zookeeper_tls").Description("TLS to ZooKeeper. Name its secure port in the quorum."),
			plugin.TrustStoreField("zookeeper_tls"),
			plugin.KeyStoreField("zookeeper_tls"),
			service.NewStringField("clock_table").
				Description("The table, as `name` or `namespace.name`, from which timestamps are drawn. It is created if need be. All writers of a table must use the same one.").Default("nekton_clock").Advanced(),
			service.NewIntField("max_cell_bytes").
				Description("The servers' `hbase.server.keyvalue.maxsize`. A record with a larger cell is bad. If the servers' limit is lower than this, such a record stops the pipeline instead.").Default(10<<20).Advanced(),
			service.NewDurationField("timeout").
				Description("How long a server may take over one request before it is sent again.").Default("60s").Advanced(),
			service.NewBoolField("compat").
				Description("Match tables that CDAP's sink has filled: the table is the second part of a dotted name, in the default namespace; the parts of a row key are not escaped; and floating-point keys have the digits that Java 17 prints.").Default(false).Advanced(),
		).
		Example("Qlik to HBase", "Keeps a table in step with a topic of change events.", `
input:
  kafka:
    seed_brokers: [localhost:9092]
    topics: [orders.changes]
    consumer_group: orders-to-hbase
pipeline:
  processors:
    - cdc_normalize:
        format: qlik
        table: shop.orders
        primary_keys: [id]
output:
  hbase:
    zookeeper_quorum: [localhost:2181]
`)
}
