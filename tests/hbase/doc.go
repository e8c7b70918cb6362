// Package hbase tests the hbase output end to end: against the stand-in, and in
// its integration tests against Apache HBase, read with HBase's own client.
package hbase
