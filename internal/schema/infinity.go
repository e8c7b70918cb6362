package schema

// Debezium has no way to say infinity in a number. It writes PostgreSQL's infinite
// timestamps as counts within hours of the ends of int64, and its dates as these days.
const (
	infiniteCount       = 9223372036825200000
	infiniteDay         = 2146033979
	laterInfiniteDay    = -2147472692
	negativeInfiniteDay = -2147472691
)

// Infinity returns "infinity" or "-infinity" if a date's or a timestamp's payload text,
// without quotes, is what Debezium makes of that, and otherwise "".
func (k Kind) Infinity(text []byte) string {
	// Only nanoseconds reach the ends of int64 in a year without a sign.
	if len(text) < 4 || text[0] != '+' && text[0] != '-' && (k != TimestampNanos || string(text[:4]) != "2262" && string(text[:4]) != "1677") {
		return ""
	}
	if !k.IsTemporal() {
		return ""
	}
	switch n, err := k.ParseEpoch(string(text)); {
	case err != nil:
	case n >= infiniteCount, k == Date && (n == infiniteDay || n == laterInfiniteDay):
		return "infinity"
	case n <= -infiniteCount, k == Date && n == negativeInfiniteDay:
		return "-infinity"
	}
	return ""
}
