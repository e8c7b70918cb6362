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

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/worker/supervisor"
)

// IsPipelineFile goes by a file's name.
func IsPipelineFile(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".yaml" || extension == ".yml"
}

// FindPipelines returns the files among these paths and in their folders, by the names
// of their pipelines. A path that does not exist has none.
func FindPipelines(paths []string) (map[string][]string, error) {
	found := map[string][]string{}
	var visit func(path string, depth int) error
	visit = func(path string, depth int) error {
		info, err := os.Stat(path) // it follows links, which are all that a ConfigMap's folder has
		name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case !info.IsDir():
			if (depth == 0 || IsPipelineFile(path) && !strings.HasSuffix(name, "_benthos_test")) && !slices.Contains(found[name], path) {
				found[name] = append(found[name], path)
			}
			return nil
		}
		entries, err := os.ReadDir(path)
		for _, entry := range entries {
			// Editors' files start with a dot, and so do the versions that a ConfigMap swaps.
			if !strings.HasPrefix(entry.Name(), ".") {
				err = cmp.Or(err, visit(filepath.Join(path, entry.Name()), depth+1))
			}
		}
		return err
	}
	for _, path := range paths {
		if err := visit(filepath.Clean(path), 0); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// loadFile checks a pipeline as "nekton run" does.
func (w *Worker) loadFile(path string, in inputs) (_ *supervisor.Definition, err error) {
	defer fault.Recover(&err) // the linter runs a mapping's constant parts
	text, err := in.read(path)
	if err != nil {
		return nil, err
	}
	for _, secret := range w.Loader.SecretFiles(string(text)) {
		_, _ = in.read(secret) // to have it watched
	}
	file, err := w.Loader.Parse(pipeline.Source{Path: path, Text: string(text)})
	if err != nil {
		return nil, err
	}
	definition, err := supervisor.Define(&pipeline.Setup{Main: file})
	if err = cmp.Or(err, errors.Join(file.Lint()...)); err != nil {
		return nil, err
	}
	return definition, nil
}

// watchFiles brings the sources that come from files up to date. At first it takes each
// as it is. Later it waits until a change has come to rest.
func (w *Worker) watchFiles(first bool) (changed bool) {
	found, err := FindPipelines(w.Paths)
	if w.listingProblem.note(w.Log, err); err != nil { // which is no reason to stop anything
		return false
	}
	for name, s := range w.files {
		if found[name] == nil && w.watcher.hasChanged(inputs{s.path: {}}) {
			w.Log.Info(s.path+" is gone, so its pipeline stops", "stream", name)
			delete(w.files, name)
			changed = true
		}
	}
	for name, paths := range found {
		s := w.files[name]
		if s == nil {
			s = new(source)
		}
		in := s.inputs
		if !slices.Equal(paths, s.paths) {
			in = inputs{paths[0]: {}}
		}
		if !first && !w.watcher.hasChanged(in) {
			continue
		}
		next := source{path: paths[0], paths: paths, inputs: inputs{}, revision: s.revision + 1}
		if next.definition, next.problem = w.loadFile(next.path, next.inputs); len(paths) > 1 {
			next.definition, next.problem = nil, fmt.Errorf("%s would have one name; rename one", strings.Join(paths, " and "))
		}
		w.files[name], changed = w.succeed(name, s, next), true
	}
	return changed
}
