// Package standins starts the local servers for EMS, Ably, HBase and the schema
// registry. It exposes only its own plain types, so that a test which uses it
// need not change when the servers move or change their interfaces.
package standins

import (
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	ably "github.com/nekton/nekton/internal/client/ably/standin"
	ems "github.com/nekton/nekton/internal/client/ems/standin"
	hbase "github.com/nekton/nekton/internal/client/hbase/standin"
	registry "github.com/nekton/nekton/internal/client/schemaregistry/standin"
)

// EMS is an upload endpoint.
type EMS struct {
	Endpoint string
	server   *ems.Server
}

// Upload is a Parquet file, and the query of the request that carried it.
type Upload struct {
	Query url.Values
	File  []byte
}

// StartEMS starts an endpoint that demands this Authorization header.
func StartEMS(t testing.TB, authorization string) EMS {
	t.Helper()
	server := ems.New(authorization)
	endpoint, stop, err := server.Listen()
	require.NoError(t, err)
	t.Cleanup(stop)
	return EMS{endpoint, server}
}

// Uploads returns the accepted uploads, in order of arrival.
func (e EMS) Uploads() (uploads []Upload) {
	for _, upload := range e.server.Uploads() {
		uploads = append(uploads, Upload{upload.Query, upload.File})
	}
	return uploads
}

// Ably is the REST API, which accepts Key.
type Ably struct {
	URL, Key string
	server   *ably.Server
}

// Message is a published message.
type Message struct{ Channel, ClientID, Name, Data, Encoding, Extras string }

// StartAbly starts the API, with no rate limits.
func StartAbly(t testing.TB) Ably {
	t.Helper()
	server, err := ably.Start(ably.Options{})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	return Ably{server.URL, ably.Key, server}
}

// FailOnce answers the next publish with an internal error.
func (a Ably) FailOnce() {
	const internalError = 50000
	var failed atomic.Bool
	a.server.SetFaults(ably.Faults{Request: func([]ably.Spec) int {
		if failed.Swap(true) {
			return 0
		}
		return internalError
	}})
}

// Messages returns what subscribers would have got, in order of arrival.
func (a Ably) Messages() (messages []Message) {
	for _, m := range a.server.Messages() {
		messages = append(messages, Message{m.Channel, m.ClientID, m.Name, m.Text(), m.Encoding, string(m.Extras)})
	}
	return messages
}

// HBase is a cluster, found through ZooKeeper.
type HBase struct {
	ZooKeeper string
	cluster   *hbase.Cluster
}

// StartHBase starts an empty cluster.
func StartHBase(t testing.TB) HBase {
	t.Helper()
	cluster, err := hbase.Start(hbase.Options{})
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	return HBase{cluster.ZooKeeper, cluster}
}

// CreateTable adds a table that refuses cells of any other family.
func (h HBase) CreateTable(name, family string) { h.cluster.CreateTable(name, family) }

// Tables returns the tables' names, in order.
func (h HBase) Tables() []string { return h.cluster.Tables() }

// Rows returns a table's values by row and qualifier.
func (h HBase) Rows(table string) map[string]map[string]string { return h.cluster.Rows(table) }

// Registry is a schema registry with no authentication. Its ids count from 1.
type Registry struct {
	URL    string
	server *registry.Server
}

// StartRegistry starts an empty registry.
func StartRegistry(t testing.TB) Registry {
	t.Helper()
	server, err := registry.Start(registry.Options{})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	return Registry{server.URL, server}
}

// Register adds an Avro schema to a subject.
func (r Registry) Register(subject, schema string) error {
	_, err := r.server.Register(subject, registry.Schema{Text: schema})
	return err
}

// Schemas returns a subject's schemas, oldest first.
func (r Registry) Schemas(subject string) (schemas []string) {
	for _, version := range r.server.Versions(subject) {
		schemas = append(schemas, version.Text)
	}
	return schemas
}
