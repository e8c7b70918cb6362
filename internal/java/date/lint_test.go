package date

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWarningsNameTheMistakenLetters(t *testing.T) {
	for source, want := range map[string]string{
		"YYYY-MM-DD": "YD", "yyyy-ww": "y", "uuuu-MM-dd": "u", "yyyy-mm-dd HH:mm": "m", "mm/dd/yyyy": "m",
		"yyyy-MM-dd HH:MM:SS": "M", "yyyyMMdd hh:mm": "h", "HH:mm:SS": "S", "HH:mm:ss.sss": "s",
		"yyyy-MM-dd'T'HH:mm:ss.SSSXXX": "", "YYYY-'W'ww-u": "", "yyyy-DDD": "", "hh:mm a": "", "mm:ss": "",
		"'YD'yyyy-MM": "", "HH:mm dd.MM.yyyy": "", "EEE MMM dd HH:mm:ss zzz yyyy": "",
	} {
		pattern, err := Compile(source)
		require.NoError(t, err)
		letters := ""
		for _, warning := range pattern.Warnings() {
			letters += warning[:1]
		}
		assert.Equal(t, want, letters, source)
	}
}
