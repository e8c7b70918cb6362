package standin

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"io"
	"net"

	"github.com/nekton/nekton/internal/client/hbase/wire"
)

const defaultMaxRequestBytes = 256 << 20

// call is a request to one server.
type call struct {
	server int
	body   wire.Message
	cells  []wire.Cell
}

// answer is a call's body and cell block, or its fault.
type answer struct {
	body  wire.Message
	cells []byte
	fault Fault
}

var methods = map[string]func(*Cluster, call) answer{
	wire.RegistryService + ".GetMetaRegionLocations": (*Cluster).metaLocations,
	wire.RegistryService + ".GetActiveMaster":        (*Cluster).activeMaster,
	wire.MasterService + ".GetTableDescriptors":      (*Cluster).describeTable,
	wire.MasterService + ".CreateNamespace":          (*Cluster).startCreateNamespace,
	wire.MasterService + ".CreateTable":              (*Cluster).startCreateTable,
	wire.MasterService + ".getProcedureResult":       (*Cluster).procedureResult,
	wire.MasterService + ".GetQuotaStates":           (*Cluster).quotaStates,
	wire.ClientService + ".Scan":                     (*Cluster).scanMeta,
	wire.ClientService + ".Mutate":                   (*Cluster).mutate,
	wire.ClientService + ".Get":                      (*Cluster).get,
	wire.ClientService + ".Multi":                    (*Cluster).multi,
}

func (c *Cluster) serveRPC(server int, socket net.Conn) {
	defer io.Copy(io.Discard, socket)        //nolint:errcheck // closing with bytes unread would reset the connection, and lose our last word
	defer socket.(*net.TCPConn).CloseWrite() //nolint:errcheck // the client may be gone
	if c.options.TLS != nil {
		socket = tls.Server(socket, c.options.TLS)
	}
	in := bufio.NewReader(socket)
	service, user, refusal := c.greet(server, in)
	if refusal != "" {
		respond(socket, wire.RefusalID, answer{fault: refusal})
		return
	}
	for {
		request, err := wire.ReadFrame(in, defaultMaxRequestBytes)
		if err != nil || c.options.Admit != nil && !c.options.Admit(user, request.Header.Text(wire.RequestMethod)) {
			return
		}
		var a answer
		c.locked(func() { a = c.dispatch(server, service, request) })
		if a.fault != Silence && a.fault != LostAnswer {
			respond(socket, request.Header.Uint(wire.RequestCallID), a)
		}
		if a.fault == LostAnswer || a.fault == "RequestTooBig" {
			return
		}
	}
}

func (c *Cluster) greet(server int, in io.Reader) (service, user string, refusal Fault) {
	preamble := make([]byte, len(wire.SimplePreamble))
	if _, err := io.ReadFull(in, preamble); err != nil || string(preamble) != wire.SimplePreamble {
		return "", "", "FatalConnection"
	}
	if c.options.Kerberos {
		return "", "", "AccessDenied"
	}
	data, err := wire.ReadSized(in, 1<<20)
	header := wire.Message(data)
	service = header.Text(wire.ConnectionService)
	switch {
	case err != nil, !header.Get(wire.ConnectionUser).Has(wire.UserName), service == wire.MasterService && server != Master:
		return "", "", "FatalConnection"
	case header.Text(wire.ConnectionCodec) != wire.Codec:
		return "", "", "UnsupportedCellCodec"
	}
	return service, header.Get(wire.ConnectionUser).Text(wire.UserName), ""
}

func (c *Cluster) dispatch(server int, service string, request wire.Frame) answer {
	name := request.Header.Text(wire.RequestMethod)
	c.calls[name]++
	method := methods[service+"."+name]
	cells, err := wire.ParseCells(request.Cells)
	declared := request.Header.Get(wire.RequestCellBlock).Uint(wire.CellBlockLength)
	switch {
	case len(request.Header)+len(request.Body)+len(request.Cells) > cmp.Or(c.options.MaxRequestBytes, defaultMaxRequestBytes):
		return answer{fault: "RequestTooBig"}
	case method == nil, err != nil, declared != uint64(len(request.Cells)), !request.Header.Bool(wire.RequestHasParam), request.Body == nil:
		return answer{fault: "DoNotRetryIO"}
	}
	var fault Fault
	if c.faults.Call != nil {
		fault = c.faults.Call(server, name)
	}
	if fault != "" && fault != LostAnswer {
		return answer{fault: fault}
	}
	a := method(c, call{server, request.Body, cells})
	a.fault = cmp.Or(fault, a.fault)
	return a
}

func respond(socket net.Conn, id uint64, a answer) {
	response := wire.Frame{Header: wire.Message{}.AddUint(wire.ResponseCallID, id)}
	if a.fault != "" {
		response.Header = response.Header.Add(wire.ResponseException, a.fault.exception())
	} else {
		response.Body, response.Cells = append(wire.Message{}, a.body...), a.cells
	}
	_, _ = socket.Write(append(response.Head(), response.Cells...)) // the next read notices a failure
}
