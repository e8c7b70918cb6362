package bench

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// summary is a median with its range: the 90% confidence interval that order
// statistics give. Unlike the lowest and highest value, it narrows with more runs.
type summary struct {
	low, median, high float64
	runs              int
}

func summarise(values []float64) summary {
	values = slices.Sorted(slices.Values(values))
	n := len(values)
	// The number of values below the true median is binomial. Values are left
	// out at each end while the chance that it lies beyond the rest is under 5%.
	outer := 0
	exactly := math.Pow(0.5, float64(n))
	for atMost := exactly; ; outer++ {
		exactly *= float64(n-outer) / float64(outer+1)
		if atMost += exactly; atMost > 0.05 {
			break
		}
	}
	return summary{values[outer], (values[n/2] + values[(n-1)/2]) / 2, values[n-1-outer], n}
}

// narrow reports whether both ends of the range are within 10% of the median.
func (s summary) narrow() bool {
	return s.low >= 0.9*s.median && s.high <= 1.1*s.median
}

func TestTheRangeIsTheSignTestsInterval(t *testing.T) {
	for _, want := range []summary{{1, 1, 1, 1}, {1, 3, 5, 5}, {1, 4, 7, 7}, {2, 4.5, 7, 8}, {3, 6, 9, 11}, {6, 10.5, 15, 20}} {
		var values []float64
		for rank := want.runs; rank > 0; rank-- {
			values = append(values, float64(rank))
		}
		assert.Equal(t, want, summarise(values))
	}
}

func TestBothEndsOfARangeMustBeNear(t *testing.T) {
	assert.True(t, summary{low: 91, median: 100, high: 109}.narrow())
	assert.False(t, summary{low: 89, median: 100, high: 101}.narrow())
	assert.False(t, summary{low: 99, median: 100, high: 111}.narrow())
}
