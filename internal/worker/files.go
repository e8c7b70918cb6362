package worker

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// IsPipelineFile goes by a file's name.
func IsPipelineFile(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".yaml" || extension == ".yml"
}

// FindPipelines returns the files among these paths and in their folders, by the names of their
// pipelines. A path that does not exist has none. With an error, it still returns what it could see.
func FindPipelines(paths []string) (found map[string][]string, err error) {
	found = map[string][]string{}
	var visit func(path string, outer []fs.FileInfo) error
	visit = func(path string, outer []fs.FileInfo) error {
		info, err := os.Stat(path) // it follows links, which are all that a ConfigMap's folder has
		name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || !info.IsDir(): // reading it tells of the error
			if (outer == nil || IsPipelineFile(path) && !strings.HasSuffix(name, "_benthos_test")) && !slices.Contains(found[name], path) {
				found[name] = append(found[name], path)
			}
			return nil
		case slices.ContainsFunc(outer, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }):
			return nil
		}
		entries, err := os.ReadDir(path)
		for _, entry := range entries {
			// Editors' files start with a dot, and so do the versions that a ConfigMap swaps.
			if !strings.HasPrefix(entry.Name(), ".") && entry.Name() != "lost+found" {
				err = cmp.Or(err, visit(filepath.Join(path, entry.Name()), append(slices.Clip(outer), info)))
			}
		}
		return err
	}
	for _, path := range paths {
		err = cmp.Or(err, visit(filepath.Clean(path), nil))
	}
	return found, err
}

// watchFiles starts to load each file that has changed, and reports whether any has come or gone.
// At first it takes each as it is. Later it waits until a change has come to rest.
func (w *Worker) watchFiles(first, retry bool) (changed bool) {
	found, err := FindPipelines(w.Paths)
	w.listingProblem.note(w.Log, err)
	for name, s := range w.files {
		if found[name] == nil && isGone(s.path) && w.watcher.hasChanged(inputs{s.path: {}}) {
			w.Log.Info(s.path+" is gone, so its pipeline stops", "stream", name)
			delete(w.files, name)
			changed = true
		}
	}
	for name, paths := range found {
		s := cmp.Or(w.files[name], new(source))
		in := s.inputs
		if !slices.Equal(paths, s.paths) {
			in = inputs{paths[0]: {}}
		}
		if hasChanged := w.watcher.hasChanged(in); s.loading || !first && !hasChanged && !s.isDue(retry) {
			continue
		}
		loading := *s
		loading.path, loading.loading = paths[0], true
		w.files[name], changed = &loading, changed || s.path == ""
		go w.load(name, &loading, paths)
	}
	return changed
}

// isGone is false for a file in a folder that cannot be read, which is no reason to stop anything.
func isGone(path string) bool {
	info, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir()
}

func errSameName(paths []string) error {
	return fmt.Errorf("%s would have one name; rename one", strings.Join(paths, " and "))
}
