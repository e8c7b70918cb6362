package loading

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/nekton/nekton/tests/internal/harness"
)

const badDate = `http: {enabled: false}
input: {generate: {count: 1, interval: "", mapping: 'root = {"email":"a@example.com","day":"never"}'}}
output: {stdout: {}}
`

func TestAFailedRecordDoesNotPassAConditionalMaskInClear(t *testing.T) {
	t.Parallel()
	printed := func(child string) string {
		p := harness.Run(t, nil, "run", harness.WriteFile(t, "p.yaml", badDate+`pipeline:
  processors:
    - qlik_timestamp_converter: {fields: [day], target_type: Date}
    - connect_when: {predicate: {type: record_is_tombstone}, negate: true, processors: [`+child+`]}
    - catch: []
`))
		require.Zero(t, p.Wait())
		return p.Output()
	}
	assert.Contains(t, printed("lowercase_keys: {}"), "a@example.com")
	assert.NotContains(t, printed("obfuscate: {fields: [email]}"), "a@example.com")
	assert.NotContains(t, printed("processors: [obfuscate: {fields: [email]}]"), "a@example.com")
}

func TestAPipelineInUTF16IsRefusedEvenWhenChilled(t *testing.T) {
	t.Parallel()
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(badDate + `pipeline: {processors: [obfuscate: {fields: ["${F:email}"]}]}`)
	require.NoError(t, err)
	p := harness.Run(t, nil, "run", "--chilled", harness.WriteFile(t, "p.yaml", text))
	assert.Equal(t, 1, p.Wait())
	assert.Contains(t, p.Stderr.String(), "save the file as UTF-8")
	assert.NotContains(t, p.Output(), "a@example.com")
}
