package qlikdecode

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/format/avro"
	"github.com/nekton/nekton/internal/format/qlik"
	"github.com/nekton/nekton/internal/record"
)

// maxColumns bounds the columns of all versions of all tables. None is ever
// forgotten, since a replay may need it.
const maxColumns = 5_000_000

// version is a table as one metadata message describes it.
type version struct {
	*qlik.Table
	name, keys record.Meta
	codec      func() (*avro.Codec, error) // of DataSchema
}

// position is where and when a message was published.
type position struct {
	topic                        string
	partition, offset, timestamp int64
}

func (p position) samePartition(other position) bool {
	return p.topic == other.topic && p.partition == other.partition && p.offset != record.Unknown
}

// precedes goes by the timestamps that Replicate's producer gave both messages,
// unless their offsets can be compared.
func (p position) precedes(other position) bool {
	if p.samePartition(other) {
		return p.offset < other.offset
	}
	return p.timestamp <= other.timestamp || other.timestamp == record.Unknown
}

type announcement struct {
	*version
	at position
}

// history is one table's versions, oldest first. Adding one makes a new slice.
type history []announcement

// versionOf returns the version that a message was written under, or nil if that
// has not arrived. The schema id, if there is one, and the columns' names say which
// versions it can be. Of those, it is the last that was published before it.
func (h history) versionOf(m *qlik.Message, schemaID string, at position) *version {
	var later, inForce *version
	for _, a := range slices.Backward(h) {
		if schemaID != "" && a.SchemaID != schemaID {
			continue
		}
		precedes := a.at.precedes(at)
		if precedes && inForce == nil {
			inForce = a.version
		}
		// Replicate may give a deleted row only its key, which says nothing of the version.
		if a.Matches(m) || (schemaID != "" || m.Is("DELETE")) && a.Covers(m) {
			if later = a.version; precedes {
				return a.version
			}
		}
	}
	// A mask's bits stand for other columns once one has been dropped.
	if later == nil && inForce != nil && inForce.Covers(m) && !m.HasColumnMask() {
		return inForce
	}
	return later
}

// catalog holds every version of every table. It is safe for concurrent use.
type catalog struct {
	mu       sync.RWMutex
	tables   map[string]history    // by SCHEMA.TABLE
	aliases  map[string][]string   // those names by their lower case, with and without the schema
	ids      map[string][]*version // tables of one shape may share an id
	versions map[[sha256.Size]byte]*version
	columns  int
}

func newCatalog() *catalog {
	return &catalog{tables: map[string]history{}, aliases: map[string][]string{}, ids: map[string][]*version{}, versions: map[[sha256.Size]byte]*version{}}
}

// add takes in a metadata message. A task sends them again whenever it starts.
func (c *catalog) add(message []byte, at position) error {
	table, err := qlik.ReadMetadata(message)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	v, err := c.intern(table)
	if err != nil {
		return err
	}
	name := table.QualifiedName()
	h := c.tables[name]
	if h == nil {
		for _, alias := range slices.Compact([]string{strings.ToLower(name), strings.ToLower(table.Name)}) {
			c.aliases[alias] = append(c.aliases[alias], name)
		}
	}
	i := len(h)
	for i > 0 && h[i-1].isAfter(announcement{v, at}) {
		i--
	}
	if i == 0 || h[i-1].version != v || h[i-1].at.topic != at.topic || h[i-1].at.partition != at.partition {
		c.tables[name] = slices.Concat(h[:i], history{{v, at}}, h[i:])
	}
	return nil
}

func (a announcement) isAfter(b announcement) bool {
	if a.at.samePartition(b.at) {
		return a.at.offset > b.at.offset
	}
	return cmp.Or(cmp.Compare(a.at.timestamp, b.at.timestamp), cmp.Compare(a.Version, b.Version)) > 0
}

// intern gives equal tables one version, so that caches keyed by schema keep working.
func (c *catalog) intern(t *qlik.Table) (*version, error) {
	columns, err := t.Row.MarshalJSON()
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(fmt.Appendf(columns, "%q %q %d %q %q %q", t.Owner, t.Name, t.Version, t.SchemaID, t.Keys, t.DataSchema))
	if v := c.versions[digest]; v != nil {
		return v, nil
	}
	if c.columns+len(t.Row.Fields) > maxColumns {
		return nil, fault.Fatal(fmt.Errorf("the metadata describes more than the limit of %d columns over all tables and versions; split the task", maxColumns))
	}
	v := &version{
		Table: t, name: record.Meta{Name: record.MetaTable, Value: t.QualifiedName()}, keys: record.PrimaryKeysMeta(t.Keys),
		codec: sync.OnceValues(func() (*avro.Codec, error) { return avro.Parse(t.DataSchema) }),
	}
	c.versions[digest], c.columns = v, c.columns+len(t.Row.Fields)
	if t.SchemaID != "" {
		c.ids[t.SchemaID] = append(c.ids[t.SchemaID], v)
	}
	return v, nil
}

// withID returns a version that has this schema id, or nil.
func (c *catalog) withID(id []byte) *version {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if versions := c.ids[string(id)]; len(versions) > 0 {
		return versions[len(versions)-1]
	}
	return nil
}

// clues are what a record shows of its table, the strongest first.
type clues struct{ name, schemaID, topic string }

// find returns the one table that the clues point to, or nil.
func (c *catalog) find(from clues) history {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if from.name != "" {
		if h := c.named(from.name); h != nil || from.schemaID == "" || strings.Contains(from.name, ".") {
			return h
		}
	}
	versions := c.ids[from.schemaID]
	if len(versions) > 0 && !slices.ContainsFunc(versions, func(v *version) bool { return v.name != versions[0].name }) {
		return c.tables[versions[0].QualifiedName()]
	}
	// A topic may have a prefix, but what is left must still hold the schema's name.
	for name := from.topic; ; {
		h := c.named(name)
		if _, name, _ = strings.Cut(name, "."); h != nil || !strings.Contains(name, ".") {
			return h
		}
	}
}

func (c *catalog) named(name string) history {
	if h := c.tables[name]; h != nil {
		return h
	}
	if names := c.aliases[strings.ToLower(name)]; len(names) == 1 {
		return c.tables[names[0]]
	}
	return nil
}

// latest returns each table's newest version, by name.
func (c *catalog) latest() (versions []*version) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, name := range slices.Sorted(maps.Keys(c.tables)) {
		h := c.tables[name]
		versions = append(versions, h[len(h)-1].version)
	}
	return versions
}
