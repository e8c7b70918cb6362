package standin

import (
	"strings"

	"github.com/nekton/nekton/internal/client/hbase/wire"
)

// procedure is an asynchronous operation of the master. It takes effect only at the
// second poll, so that tests can race two of them.
type procedure struct {
	run     func() Fault
	polls   int
	outcome Fault
}

func (c *Cluster) serverName(server int) wire.Message {
	address := c.addresses[server]
	return wire.Message{}.AddString(wire.ServerHost, address.IP.String()).AddUint(wire.ServerPort, uint64(address.Port))
}

func (c *Cluster) metaLocations(call) answer {
	return answer{body: wire.Message{}.Add(wire.MetaLocation, wire.Message{}.Add(wire.LocationServer, c.serverName(c.metaServer)))}
}

func (c *Cluster) activeMaster(call) answer {
	return answer{body: wire.Message{}.Add(wire.ActiveMasterServer, c.serverName(Master))}
}

func tableName(m wire.Message) string {
	return strings.TrimPrefix(m.Text(wire.TableNamespace)+":"+m.Text(wire.TableQualifier), "default:")
}

func (c *Cluster) describeTable(request call) answer {
	name := request.body.Get(wire.DescribeTable)
	t := c.tables[tableName(name)]
	if t == nil {
		return answer{}
	}
	if t.WriteOnly {
		return answer{fault: "AccessDenied"}
	}
	family := wire.Message{}.AddString(wire.FamilyName, t.family)
	return answer{body: wire.Message{}.Add(wire.DescribedSchema, wire.Message{}.Add(wire.SchemaTable, name).Add(wire.SchemaFamily, family))}
}

func (c *Cluster) startCreateNamespace(request call) answer {
	name := request.body.Get(wire.CreateWhat).Text(wire.NamespaceName)
	return c.start(func() Fault {
		if c.namespaces[name] {
			return "NamespaceExist"
		}
		c.namespaces[name] = true
		return ""
	})
}

func (c *Cluster) startCreateTable(request call) answer {
	schema := request.body.Get(wire.CreateWhat)
	name, family := tableName(schema.Get(wire.SchemaTable)), schema.Get(wire.SchemaFamily).Text(wire.FamilyName)
	switch {
	case !c.namespaces[schema.Get(wire.SchemaTable).Text(wire.TableNamespace)]:
		return answer{fault: "NamespaceNotFound"}
	case family == "":
		return answer{fault: "DoNotRetryIO"}
	}
	return c.start(func() Fault {
		if c.tables[name] != nil {
			return "TableExists"
		}
		c.createTable(name, family)
		return ""
	})
}

func (c *Cluster) start(run func() Fault) answer {
	c.procedures = append(c.procedures, procedure{run: run})
	return answer{body: wire.Message{}.AddUint(wire.CreatedProcedure, uint64(len(c.procedures)))}
}

func (c *Cluster) procedureResult(request call) answer {
	id := request.body.Uint(wire.ProcedureID)
	if id == 0 || id > uint64(len(c.procedures)) {
		return answer{body: wire.Message{}.AddUint(wire.ProcedureState, 0)}
	}
	p := &c.procedures[id-1]
	switch p.polls++; p.polls {
	case 1:
		return answer{body: wire.Message{}.AddUint(wire.ProcedureState, wire.ProcedureRunning)}
	case 2:
		p.outcome = p.run()
	}
	result := wire.Message{}.AddUint(wire.ProcedureState, wire.ProcedureFinished)
	if p.outcome != "" {
		generic := wire.Message{}.AddString(wire.GenericClass, p.outcome.class())
		result = result.Add(wire.ProcedureException, wire.Message{}.Add(wire.ForeignGeneric, generic))
	}
	return answer{body: result}
}
