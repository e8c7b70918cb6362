package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// shipped are the files and folders of the checkout that go into an archive.
var shipped = []string{"LICENSE", "README.md", "config", "deploy", "docs", "resources"}

type file struct {
	name string
	mode int64
	data []byte
}

// archive returns a .tar.gz with one folder. The same source gives the same bytes.
func (r release) archive(p platform, folder string, notice []byte) ([]byte, error) {
	files, err := shippedFiles()
	if err != nil {
		return nil, err
	}
	binary, err := r.compile(p)
	if err != nil {
		return nil, err
	}
	files = append(files, file{"THIRD_PARTY_LICENSES", 0o644, notice}, file{"VERSION", 0o644, []byte(r.version + "\n")}, file{"nekton", 0o755, binary})

	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	writer := tar.NewWriter(compressor)
	for _, f := range files {
		if err := writer.WriteHeader(&tar.Header{Name: path.Join(folder, f.name), Mode: f.mode, Size: int64(len(f.data)), ModTime: r.built}); err != nil {
			return nil, err
		}
		if _, err := writer.Write(f.data); err != nil {
			return nil, err
		}
	}
	err = errors.Join(writer.Close(), compressor.Close())
	return out.Bytes(), err
}

// shippedFiles leaves out Go source, and hidden files such as a local .env.
func shippedFiles() (files []file, err error) {
	for _, root := range shipped {
		err = errors.Join(err, filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || filepath.Ext(name) == ".go" || strings.Contains(filepath.ToSlash(name), "/.") {
				return err
			}
			data, err := os.ReadFile(name)
			files = append(files, file{filepath.ToSlash(name), 0o644, data})
			return err
		}))
	}
	return files, err
}
