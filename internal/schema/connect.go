package schema

import (
	"strconv"
	"time"
)

// Names of Kafka Connect's and Debezium's logical types that need more than a kind.
const (
	ConnectDecimal = "org.apache.kafka.connect.data.Decimal"
	// VariableScaleDecimal is a struct of scale and value. It reads as an exact
	// number of kind Any, since no one scale fits all its values.
	VariableScaleDecimal = "io.debezium.data.VariableScaleDecimal"
	// ZonedTimestamp is held as text with an offset.
	ZonedTimestamp = "io.debezium.time.ZonedTimestamp"

	// The parameters of ConnectDecimal.
	ScaleParameter     = "scale"
	PrecisionParameter = "connect.decimal.precision"

	nanoTime = "io.debezium.time.NanoTime"
)

// timeNanos is never a schema's kind, only what EpochKind makes of nanoTime.
const timeNanos Kind = "time_nanos"

// Logical is a named type of Kafka Connect or Debezium.
type Logical struct {
	Name   string
	Stored Kind // how Connect holds it
	Kind   Kind // what it means
}

// logicals has the preferred name of each kind first.
var logicals = []Logical{
	{ConnectDecimal, Bytes, Decimal},
	{"org.apache.kafka.connect.data.Date", Int32, Date},
	{"org.apache.kafka.connect.data.Time", Int32, TimeMillis},
	{"org.apache.kafka.connect.data.Timestamp", Int64, TimestampMillis},
	{"io.debezium.time.Date", Int32, Date},
	{"io.debezium.time.Time", Int32, TimeMillis},
	{"io.debezium.time.MicroTime", Int64, TimeMicros},
	{nanoTime, Int64, TimeMicros},
	{"io.debezium.time.Timestamp", Int64, TimestampMillis},
	{"io.debezium.time.MicroTimestamp", Int64, TimestampMicros},
	{"io.debezium.time.NanoTimestamp", Int64, TimestampNanos},
	{ZonedTimestamp, String, TimestampMicros},
	{"io.debezium.data.Uuid", String, UUID},
	{VariableScaleDecimal, Record, Any},
}

// LogicalNamed looks up a logical type.
func LogicalNamed(name string) (Logical, bool) {
	for _, l := range logicals {
		if l.Name == name {
			return l, true
		}
	}
	return Logical{}, false
}

// ApplyLogical gives a schema that is being built the kind that its name stands
// for, provided that it is stored as that logical type must be.
func (s *Schema) ApplyLogical() {
	l, ok := LogicalNamed(s.Name)
	if !ok || l.Stored != s.Kind {
		return
	}
	if l.Kind == Decimal {
		scale, err := strconv.Atoi(s.Parameters[ScaleParameter])
		if err != nil {
			return
		}
		s.Scale = scale
		s.Precision, _ = strconv.Atoi(s.Parameters[PrecisionParameter]) // it is optional
	}
	s.Kind = l.Kind
}

// Logical returns the logical type that stands for s in Connect: the one that it
// is named after if that still fits its kind, or else the kind's usual one.
func (s *Schema) Logical() (Logical, bool) {
	if l, ok := LogicalNamed(s.Name); ok && l.Kind == s.Kind {
		return l, true
	}
	for _, l := range logicals {
		if l.Kind == s.Kind && s.Kind != Any {
			return l, true
		}
	}
	return Logical{}, false
}

// EpochKind returns the kind whose AppendEpoch and ParseEpoch suit s. That is its
// own, except that Debezium's NanoTime keeps all nine digits.
func (s *Schema) EpochKind() Kind {
	if s.Kind == TimeMicros && s.Name == nanoTime {
		return timeNanos
	}
	return s.Kind
}

// AppendInUTC appends an RFC 3339 text in a timestamp's payload form, with all
// its digits. It appends nothing if the text is something else, such as "infinity".
func AppendInUTC(dst []byte, text []byte) (out []byte, ok bool) {
	t, err := time.Parse(time.RFC3339Nano, string(text))
	if err != nil {
		return dst, false
	}
	return TimestampNanos.AppendTemporal(dst, t), true
}
