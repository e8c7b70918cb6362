package schema

// Debezium has no way to say infinity in a number. It writes PostgreSQL's infinite
// timestamps as counts within hours of the ends of int64, and its dates as these days.
const (
	infiniteCount       = 9223372036825200000
	infiniteDay         = 2146033979
	laterInfiniteDay    = -2147472692
	negativeInfiniteDay = -2147472691
)

// IsInfinity reports whether a date's or a timestamp's payload text, without quotes,
// is what Debezium makes of infinity or -infinity.
func (k Kind) IsInfinity(text []byte) bool {
	// Only nanoseconds reach the ends of int64 in a year without a sign.
	if len(text) < 4 || text[0] != '+' && text[0] != '-' && (k != TimestampNanos || string(text[:4]) != "2262" && string(text[:4]) != "1677") {
		return false
	}
	if !k.IsTemporal() {
		return false
	}
	n, err := k.ParseEpoch(string(text))
	if k == Date {
		return err == nil && (n == infiniteDay || n == laterInfiniteDay || n == negativeInfiniteDay)
	}
	return err == nil && (n >= infiniteCount || n <= -infiniteCount)
}
