package standin

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/nekton/nekton/internal/client/hbase/wire"
)

const defaultMaxCellBytes = 10 << 20

// scanMeta serves the one scan that a writer needs: backwards through a table's regions.
func (c *Cluster) scanMeta(request call) (a answer) {
	scan := request.body.Get(wire.ScanRequestScan)
	name, rest, _ := strings.Cut(scan.Text(wire.ScanStart), ",")
	comma := strings.LastIndexByte(rest, ',')
	switch {
	case request.body.Get(wire.ScanRequestRegion).Text(wire.SpecifierValue) != wire.MetaRegion || request.server != c.metaServer:
		return answer{fault: "NotServingRegion"}
	case comma < 0, len(scan.Get(wire.ScanStart)) > wire.MaxRowBytes, scan.Text(wire.ScanStop) != name+",,",
		!scan.Bool(wire.ScanReversed), !request.body.Bool(wire.ScanRequestClose):
		return answer{fault: "DoNotRetryIO"}
	case c.tables[name] == nil:
		return a
	}
	regions := slices.DeleteFunc(slices.Clone(c.tables[name].regions), func(r *region) bool { return r.start > rest[:comma] })
	slices.SortFunc(regions, func(a, b *region) int { return cmp.Or(cmp.Compare(b.start, a.start), cmp.Compare(b.id, a.id)) })
	for _, r := range regions[:min(uint64(len(regions)), request.body.Uint(wire.ScanRequestRows))] {
		info := wire.Message(wire.Magic).AddUint(wire.RegionID, r.id).AddString(wire.RegionStart, r.start).AddString(wire.RegionEnd, r.end)
		if r.split {
			info = info.AddTrue(wire.RegionOffline).AddTrue(wire.RegionSplit)
		}
		cell := wire.Cell{Row: []byte(r.name()), Family: []byte("info"), Qualifier: []byte("regioninfo"), Value: info, Type: wire.PutCell}
		a.cells = cell.Append(a.cells)
		cell.Qualifier, cell.Value = []byte("server"), []byte(c.addresses[r.server].String())
		a.cells = cell.Append(a.cells)
	}
	return a
}

func (c *Cluster) now() int64 { return time.Now().Add(c.skew).UnixMilli() }

func (c *Cluster) mutate(request call) answer {
	r := c.served(request.server, request.body.Get(wire.MutateRegion))
	mutation := request.body.Get(wire.MutateMutation)
	switch {
	case r == nil:
		return answer{fault: "NotServingRegion"}
	case mutation.Uint(wire.MutationType) != wire.Increment:
		fault := c.attempt(r, action{mutation: mutation, cells: request.cells})
		if fault == Late {
			fault = LostAnswer
		}
		return answer{fault: fault}
	case len(request.cells) != 1 || len(request.cells[0].Value) != 8:
		return answer{fault: "DoNotRetryIO"}
	}
	if fault := r.check(mutation, request.cells); fault != "" {
		return answer{fault: fault}
	}
	cell := request.cells[0]
	row, sum := r.table.row(string(cell.Row)), binary.BigEndian.Uint64(cell.Value)
	if before, ok := row.cells[string(cell.Qualifier)]; ok && len(before.value) == 8 {
		sum += binary.BigEndian.Uint64([]byte(before.value))
		cell.Timestamp = max(c.now(), before.timestamp+1)
	} else if cell.Timestamp == wire.Latest {
		cell.Timestamp = c.now()
	}
	cell.Value = binary.BigEndian.AppendUint64(nil, sum)
	row.apply(cell)
	return answer{cells: cell.Append(nil)}
}

func (r *region) check(mutation wire.Message, cells []wire.Cell) Fault {
	key, wantType := mutation.Text(wire.MutationRow), byte(wire.PutCell)
	if mutation.Uint(wire.MutationType) == wire.Delete {
		wantType = wire.DeleteColumnCell
	} else if len(cells) == 0 {
		return "DoNotRetryIO"
	}
	for _, cell := range cells {
		switch {
		case string(cell.Row) != key || cell.Type != wantType:
			return "DoNotRetryIO"
		case string(cell.Family) != r.table.family:
			return "NoSuchColumnFamily"
		}
	}
	switch {
	case key == "" || !r.holds(key):
		return "FailedSanityCheck"
	case r.table.OverSpaceQuota:
		return "SpaceLimiting"
	}
	return ""
}

// action is a mutation within a Multi.
type action struct {
	index    uint64
	mutation wire.Message
	cells    []wire.Cell
}

func (c *Cluster) multi(request call) (a answer) {
	var results [][]wire.Message
	refused := map[int]Fault{}
	cells := request.cells
	for regionAction := range request.body.All(wire.MultiRegionAction) {
		var actions []action
		for m := range regionAction.All(wire.RegionActionAction) {
			mutation := m.Get(wire.ActionMutation)
			count := mutation.Uint(wire.MutationCellCount)
			if count > uint64(len(cells)) {
				return answer{fault: "DoNotRetryIO"}
			}
			actions, cells = append(actions, action{m.Uint(wire.ActionIndex), mutation, cells[:count]}), cells[count:]
		}
		r := c.served(request.server, regionAction.Get(wire.RegionActionRegion))
		if r == nil {
			refused[len(results)], actions = "NotServingRegion", nil
		} else if most := r.table.Throttle; most > 0 && len(actions) > most {
			refused[len(results)], actions = "RpcThrottling", nil
		}
		results = append(results, c.applyAll(r, actions))
	}
	if c.faults.Results != nil {
		results = c.faults.Results(results)
	}
	for i, outcomes := range results {
		var result wire.Message
		for _, outcome := range outcomes {
			result = result.Add(wire.RegionResultOutcome, outcome)
		}
		if fault := refused[i]; fault != "" {
			result = result.Add(wire.RegionResultException, fault.pair(""))
		}
		a.body = a.body.Add(wire.MultiRegionResult, result)
	}
	return a
}

func (c *Cluster) applyAll(r *region, actions []action) (outcomes []wire.Message) {
	// One cell that is too large fails all of its region's actions.
	var shared Fault
	for _, a := range actions {
		for _, cell := range a.cells {
			if len(cell.Append(nil)) > cmp.Or(c.options.MaxCellBytes, defaultMaxCellBytes) {
				shared = "DoNotRetryIO"
			}
		}
	}
	for _, a := range actions {
		fault := shared
		if fault == "" {
			fault = c.attempt(r, a)
		}
		switch outcome := (wire.Message{}).AddUint(wire.OutcomeIndex, a.index); fault {
		case "":
			outcomes = append(outcomes, outcome.Add(wire.OutcomeResult, nil))
		case Late:
		default:
			outcomes = append(outcomes, outcome.Add(wire.OutcomeException, fault.pair(a.mutation.Text(wire.MutationRow))))
		}
	}
	return outcomes
}

// attempt applies a put or a delete, unless it returns a fault.
func (c *Cluster) attempt(r *region, a action) Fault {
	key, fault := a.mutation.Text(wire.MutationRow), r.check(a.mutation, a.cells)
	if fault == "" && c.faults.Action != nil {
		fault = c.faults.Action(key)
	}
	switch fault {
	case "":
		c.apply(r.table.row(key), a)
	case Late:
		c.late = append(c.late, func() { c.apply(r.table.row(key), a) })
	}
	return fault
}

func (c *Cluster) apply(r *row, a action) {
	stamped := func(timestamp int64) int64 {
		if timestamp == wire.Latest || timestamp == 0 {
			return c.now()
		}
		return timestamp
	}
	if a.mutation.Uint(wire.MutationType) == wire.Put {
		c.puts = append(c.puts, a.mutation.Text(wire.MutationRow))
	} else if len(a.cells) == 0 {
		r.rowDelete = max(r.rowDelete, stamped(int64(a.mutation.Uint(wire.MutationTimestamp))))
	}
	for _, cell := range a.cells {
		cell.Timestamp = stamped(cell.Timestamp)
		r.apply(cell)
	}
}
