package standin

import (
	"strings"

	"github.com/nekton/nekton/internal/client/hbase/wire"
)

// Restrictions are what an administrator can impose on a table.
type Restrictions struct {
	Disabled bool
	// OverSpaceQuota has every change refused.
	OverSpaceQuota bool
	// Throttle is how many changes a request may have for one region, or zero for
	// any number. More are refused however long the client has waited, as they were
	// before HBASE-28672.
	Throttle int
	// WriteOnly has reading the table and its descriptor denied.
	WriteOnly bool
}

// Restrict replaces a table's restrictions.
func (c *Cluster) Restrict(name string, r Restrictions) {
	c.locked(func() { c.tables[name].Restrictions = r })
}

// SetFamily replaces a table's column family. Its regions keep their names.
func (c *Cluster) SetFamily(name, family string) { c.locked(func() { c.tables[name].family = family }) }

// get serves a table's state from hbase:meta. Of other tables it returns no cells.
func (c *Cluster) get(request call) answer {
	const existenceOnly wire.Field = 10
	specifier, get := request.body.Get(wire.GetRequestRegion), request.body.Get(wire.GetRequestGet)
	row, family := get.Text(wire.GetRow), get.Get(wire.GetColumn).Text(wire.ColumnFamily)
	if specifier.Text(wire.SpecifierValue) == wire.MetaRegion && request.server == c.metaServer {
		return c.tableState(row, family)
	}
	switch r := c.served(request.server, specifier); {
	case r == nil:
		return answer{fault: "NotServingRegion"}
	case row == "":
		return answer{fault: "DoNotRetryIO"}
	case !r.holds(row):
		return answer{fault: "WrongRegion"}
	case r.table.WriteOnly && get.Bool(existenceOnly): // the one kind of read whose permission is checked first
		return answer{fault: "AccessDenied"}
	case family != r.table.family:
		return answer{fault: "NoSuchColumnFamily"}
	case r.table.WriteOnly:
		return answer{fault: "AccessDenied"}
	}
	return answer{}
}

func (c *Cluster) tableState(name, family string) answer {
	t := c.tables[name]
	if t == nil || family != wire.StateFamily {
		return answer{}
	}
	var state uint64
	if t.Disabled {
		state = wire.Disabled
	}
	cell := wire.Cell{
		Row: []byte(name), Family: []byte(family), Qualifier: []byte(wire.StateQualifier),
		Value: wire.Message{}.AddUint(wire.TableState, state), Type: wire.PutCell,
	}
	return answer{cells: cell.Append(nil)}
}

func (c *Cluster) quotaStates(call) (a answer) {
	for name, t := range c.tables {
		namespace, qualifier, named := strings.Cut(name, ":")
		if !named {
			namespace, qualifier = "default", name
		}
		var status wire.Message
		if t.OverSpaceQuota {
			status = status.AddTrue(wire.StatusInViolation)
		}
		owner := wire.Message{}.AddString(wire.TableNamespace, namespace).AddString(wire.TableQualifier, qualifier)
		a.body = a.body.Add(wire.QuotaTables, wire.Message{}.Add(wire.QuotaOwner, owner).
			Add(wire.QuotaSnapshot, wire.Message{}.Add(wire.SnapshotStatus, status)))
	}
	return a
}
