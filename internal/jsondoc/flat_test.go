package jsondoc

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFlatAllocatesWhatItNeeds(t *testing.T) {
	long := strings.Repeat("k", 20_000)
	var flat *Flat
	leaves := func(count int) func(*Flat) error {
		return func(f *Flat) (err error) {
			flat = f
			for i := 0; i < count && err == nil; i++ {
				f.Name = strconv.AppendInt(append(f.Name[:0], long...), int64(i), 10)
				err = f.Add([]byte("1"))
			}
			return err
		}
	}
	const docBytes = 37_000
	for _, count := range []int{0, 1, 6, 7, 100} {
		var want []string
		for i := range count {
			want = append(want, fmt.Sprintf(`"%s%d":1`, long, i))
		}
		object, twice, err := Flatten(docBytes, leaves(count))
		require.NoError(t, err)
		assert.Nil(t, twice)
		assert.True(t, "{"+strings.Join(want, ",")+"}" == string(object), count)
		if count > 6 {
			assert.Equal(t, len(object), cap(object))
		}
	}

	_, _, err := Flatten(docBytes, leaves(4000))
	require.ErrorIs(t, err, ErrFlatTooLarge)
	assert.Less(t, cap(flat.out), 5*docBytes, "a refusal builds nothing large")
}
