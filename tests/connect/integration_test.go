//go:build integration

package connect

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/java"
	"github.com/nekton/nekton/tests/internal/kafkatest"
)

const debeziumVersion = "3.4.3.Final"

// TestIntegrationAgreesWithJava puts every question to one JVM.
func TestIntegrationAgreesWithJava(t *testing.T) {
	trials, regexes := transformTrials(), regexTrials()
	request, err := json.Marshal(struct {
		Transforms []trial      `json:"transforms"`
		Regexes    []regexTrial `json:"regexes"`
	}{trials, regexes})
	require.NoError(t, err)

	libraries := java.Classpath(t, "org.apache.kafka:connect-transforms:"+kafkatest.Version, "org.apache.kafka:connect-json:"+kafkatest.Version,
		"io.debezium:debezium-core:"+debeziumVersion)
	var answer struct {
		Transforms [][]outcome
		Regexes    []regexAnswer
	}
	require.NoError(t, json.Unmarshal(java.Run(t, java.Compile(t, libraries, "testdata/Oracle.java"), request, "-Xmx384m", "Oracle"), &answer))
	require.Len(t, answer.Transforms, len(trials))
	require.Len(t, answer.Regexes, len(regexes))

	t.Run("transforms", func(t *testing.T) { compareTransforms(t, trials, answer.Transforms) })
	t.Run("regexes", func(t *testing.T) { compareRegexes(t, regexes, answer.Regexes) })
}
