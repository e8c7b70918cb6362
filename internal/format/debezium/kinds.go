package debezium

import (
	"slices"

	"github.com/nekton/nekton/internal/jsondoc"
)

// OldKeyHeader is on the insert that follows the delete of a row's old key.
const OldKeyHeader = "__debezium.oldkey"

// These go by all of a value's members, so that a row with a column such as
// "status" or "op" is never taken for one of Debezium's own messages.

// IsHeartbeat reports whether a value is a heartbeat.
func IsHeartbeat(value []jsondoc.Member) bool {
	return len(value) == 1 && jsondoc.Find(value, "ts_ms").Kind() == '0'
}

// IsTransactionMarker reports whether a value begins or ends a transaction.
func IsTransactionMarker(value []jsondoc.Member) bool {
	status := string(jsondoc.Find(value, "status"))
	return (status == `"BEGIN"` || status == `"END"`) && jsondoc.Find(value, "id").Kind() == '"' && len(value) > 2 &&
		hasOnly(value, "status", "id", "ts_ms", "ts_us", "ts_ns", "event_count", "data_collections")
}

// IsBareTruncation reports whether a value is a truncation whose null rows were left out.
func IsBareTruncation(value []jsondoc.Member) bool {
	return string(jsondoc.Find(value, "op")) == `"t"` && hasOnly(value, "op", "source", "ts_ms", "ts_us", "ts_ns", "transaction")
}

func hasOnly(value []jsondoc.Member, names ...string) bool {
	return !slices.ContainsFunc(value, func(m jsondoc.Member) bool { return !slices.Contains(names, string(jsondoc.Text(m.Name))) })
}
