package typed

import (
	"strings"

	"github.com/nekton/nekton/internal/schema"
)

// InConnect says how a Kafka Connect sink received a date, time or timestamp:
// as a count in the unit of a temporal kind, or else as a String. logical is
// false if Connect took it for a plain integer or string.
func InConnect(s *schema.Schema) (unit schema.Kind, logical bool) {
	switch {
	case s.IsZonedTimestamp():
		return schema.String, false
	case strings.HasPrefix(s.Name, "io.debezium."):
		return s.EpochKind(), false
	case s.Kind == schema.TimestampNanos: // Protobuf's, which its converter cuts
		return schema.TimestampMillis, true
	}
	return s.Kind, s.Is(schema.Date, schema.TimeMillis, schema.TimestampMillis)
}
