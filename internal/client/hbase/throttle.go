package hbase

import "sync"

// requestActions stays below the 5,000 at which servers warn or refuse.
const requestActions = 4000

// actionLimits says how many actions a request may have, by table. Before
// HBASE-28672, a server refuses a request that is larger than a throttle quota
// however long the client has waited, so waiting alone is not enough.
type actionLimits struct {
	mu      sync.Mutex
	lowered map[Table]int
}

func (l *actionLimits) of(table Table) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if limit, ok := l.lowered[table]; ok {
		return limit
	}
	return requestActions
}

// adjust halves a table's limit after a throttle let nothing through, and doubles
// it after an attempt that met none.
func (l *actionLimits) adjust(table Table, requests []*multi) {
	throttled, confirmed := 0, false
	for _, request := range requests {
		if request.throttled() != nil {
			throttled = max(throttled, request.actions)
		}
		for _, a := range request.all() {
			confirmed = confirmed || a.failure == nil
		}
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	switch limit, lowered := l.lowered[table]; {
	case throttled > 0 && !confirmed:
		l.lowered[table] = max(throttled/2, 1)
	case throttled > 0 || !confirmed || !lowered:
	case 2*limit < requestActions:
		l.lowered[table] = 2 * limit
	default:
		delete(l.lowered, table)
	}
}

// throttled returns the failure of an action that a throttle refused, or nil.
func (m *multi) throttled() error {
	for _, a := range m.all() {
		if Throttled(a.failure) {
			return a.failure
		}
	}
	return nil
}
