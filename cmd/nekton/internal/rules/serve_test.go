package rules

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyLoopbackIsServedUnlessThatIsWaived(t *testing.T) {
	for text, isLoopback := range map[string]bool{"localhost:1": true, "127.0.0.2:1": true, "[::1]:1": true, ":1": false, "0.0.0.0:1": false, "[::]:1": false} {
		_, err := listenAddress(text, false)
		assert.Equal(t, isLoopback, err == nil, text)
		_, err = listenAddress(text, true)
		assert.NoError(t, err, text)
	}
}
