package plugin

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nekton/nekton/internal/fault"
)

func TestErrorsAreTyped(t *testing.T) {
	quoting := errors.New("cannot parse s3cr3t")
	rejected := func(err error) error { return fmt.Errorf("%s: %w", rejectedPrefix, err) }
	for _, c := range []struct {
		err  error
		want fault.Kind
	}{
		{quoting, fault.KindTransient},
		{rejected(quoting), fault.KindBad},
		{rejected(fault.Transient(errors.New("registry down"))), fault.KindTransient},
		{rejected(fault.Fatal(errors.New("denied"))), fault.KindFatal},
		{fault.Fatal(fmt.Errorf("gave up: %w", fault.Transient(errors.New("503")))), fault.KindFatal},
		{fault.Bad(errors.New("too large")), fault.KindBad},
	} {
		typed := FromOutput(c.err)
		assert.Equal(t, c.want, fault.KindOf(typed), c.err)
		assert.NotContains(t, typed.Error(), "s3cr3t")
		_, hidden := fault.Hidden(typed)
		assert.Equal(t, errors.Is(c.err, quoting), hidden)
	}
}
