package hbase

import (
	"bufio"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Real servers are authenticated to in tests/hbase.

func TestKerberosNeverFallsBackToSimple(t *testing.T) {
	s := saslSocket{in: bufio.NewReader(strings.NewReader("\x00\x00\x00\x00\xff\xff\xff\xa8"))}
	_, err := s.readChallenge()
	assert.ErrorContains(t, err, "does not use Kerberos")
	assert.True(t, Permanent(err))
}
