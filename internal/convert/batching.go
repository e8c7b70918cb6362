package convert

import (
	"fmt"

	"github.com/nekton/nekton/internal/convert/yamlout"
)

const (
	// The input's default max_buffered_bytes, and what a record counts beside its bytes.
	defaultBudget  = 64 << 20
	recordOverhead = 128
	// largestBudget caps the max_buffered_bytes that a conversion writes. A connector's
	// limit that would need more is taken to mean no limit.
	largestBudget = 512 << 20
)

// batchLimits are a connector's thresholds for sending what it has gathered.
type batchLimits struct{ count, period, fileBytes setting }

// fields returns the input's batching, and a max_buffered_bytes that lets a batch fill.
func (b batchLimits) fields(comment string) []node {
	count := b.count.number()
	records, known := b.count.integer()
	if known && records == 0 {
		b.count.refuse("must be at least 1")
	}
	if records > largestBudget/(2*recordOverhead) {
		count = yamlout.Int(0).Because(fmt.Sprintf("No limit: max_buffered_bytes ends a batch long before it has %d records.", records))
		records = 0
	}
	size, _ := b.fileBytes.integer()
	needed := max(records*recordOverhead, min(size, largestBudget))
	return []node{
		section("batching", field("count", count), field("period", b.period.millis())).Because(comment),
		field("max_buffered_bytes", onlyIf(needed > defaultBudget, yamlout.Int(min(2*needed, largestBudget)))).
			Because("Room for such batches. Lower it, and their limits, to use less memory."),
	}
}

func (b batchLimits) maxFileBytes() node {
	if size, _ := b.fileBytes.integer(); size > largestBudget {
		return yamlout.Int(largestBudget).Because(fmt.Sprintf("Instead of %d, since a file's records are held in memory.", size))
	}
	return b.fileBytes.number()
}
