package ems

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

// storage is where files wait to be uploaded.
type storage struct {
	inMemory bool
	dir      string // empty for the system's
	keep     bool
	keepAs   string // the folder for kept files, within dir; if empty, the table
}

// spool holds one file. It is written once, then read for each attempt.
type spool interface {
	io.Writer
	io.ReaderAt
	io.Closer
}

func (s storage) open() (spool, error) {
	if s.inMemory {
		return new(memorySpool), nil
	}
	if err := os.MkdirAll(s.folder(), 0o700); err != nil {
		return nil, err
	}
	temp, err := os.CreateTemp(s.folder(), "nekton-ems-*.tmp")
	if err != nil {
		return nil, err
	}
	// Without a name, the file ends with the process, however that ends.
	if os.Remove(temp.Name()) == nil {
		return temp, nil
	}
	return namedSpool{temp}, nil
}

func (s storage) folder() string { return cmp.Or(s.dir, os.TempDir()) }

type memorySpool struct{ bytes.Buffer }

func (m *memorySpool) ReadAt(p []byte, at int64) (int, error) {
	return bytes.NewReader(m.Bytes()).ReadAt(p, at)
}
func (*memorySpool) Close() error { return nil }

// namedSpool is for systems that cannot remove an open file.
type namedSpool struct{ *os.File }

func (n namedSpool) Close() error { return errors.Join(n.File.Close(), os.Remove(n.Name())) }

// keepCopy saves a file for debugging, if that is wanted. It replaces nothing:
// an exploded or replayed record can end several files.
func (s storage) keepCopy(f *file) error {
	if !s.keep || s.inMemory {
		return nil
	}
	dir := filepath.Join(s.folder(), safeName(cmp.Or(s.keepAs, f.table.target.Table)), safeName(f.topic), strconv.FormatInt(f.last.partition, 10))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	name := fmt.Sprintf("%d.parquet", f.last.offset)
	for n := 2; ; n++ {
		kept, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			_, err = io.Copy(kept, f.content())
			return errors.Join(err, kept.Close())
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		name = fmt.Sprintf("%d-%d.parquet", f.last.offset, n)
	}
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._-]|^\.*$`)

// safeName makes any text one harmless part of a path or a header. A Kafka
// topic's name stays as it is.
func safeName(text string) string {
	const longestTopic = 249
	return unsafeInName.ReplaceAllString(text[:min(len(text), longestTopic)], "_")
}
