package worker

import (
	"crypto/sha256"
	"fmt"
	"os"
	"time"

	"github.com/nekton/nekton/internal/convert/configfile"
)

// watchPeriod is how often the files are read again. Reading is the one way that sees
// every kind of change, on every file system: in place, by renaming, or by swapping a link.
const watchPeriod = 700 * time.Millisecond

// fingerprint stands for a file's content, or for why it could not be read.
type fingerprint [sha256.Size]byte

// inputs are the files from which something was made, as they were then.
type inputs map[string]fingerprint

func (in inputs) read(path string) ([]byte, error) {
	data, err := readRegular(path)
	if in[path] = sha256.Sum256(data); err != nil {
		in[path] = sha256.Sum256([]byte("\x00" + err.Error()))
	}
	return data, err
}

// readRegular refuses a pipe or a device, which may never end.
func readRegular(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > configfile.MaxBytes:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, configfile.MaxBytes>>20)
	}
	return os.ReadFile(path)
}

// watcher takes a file for changed only once two rounds in a row have seen it alike. One
// that is half written could be a valid pipeline that lacks its masking.
type watcher struct{ previous, current inputs }

func (w *watcher) nextRound() { w.previous, w.current = w.current, inputs{} }

// hasChanged reports whether any of the files has changed, and all have come to rest.
func (w *watcher) hasChanged(in inputs) bool {
	changed, resting := false, true
	for path, then := range in {
		if _, seen := w.current[path]; !seen {
			_, _ = w.current.read(path) // an error has its fingerprint too
		}
		changed = changed || w.current[path] != then
		resting = resting && w.current[path] == w.previous[path]
	}
	return changed && resting
}
