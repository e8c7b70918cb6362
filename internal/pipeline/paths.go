package pipeline

import (
	"io/fs"
	"path/filepath"
	"strings"
)

// Expand lists the YAML files that command-line arguments name: files, folders,
// "folder/...", and patterns with "*" or "**". Benthos reports any that are missing.
func Expand(args []string) (paths []string) {
	for _, arg := range args {
		root, namePattern, recursive := strings.Cut(strings.TrimSuffix(arg, "..."), "**")
		matches, _ := filepath.Glob(filepath.Clean(root))
		for _, match := range matches {
			_ = filepath.WalkDir(match, func(path string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return nil //nolint:nilerr // Benthos reports what cannot be read
				}
				wanted := path == match || filepath.Ext(path) == ".yaml" || filepath.Ext(path) == ".yml"
				if recursive && namePattern != "" {
					wanted, _ = filepath.Match(filepath.Base("*"+namePattern), entry.Name())
				}
				if wanted && filepath.Ext(path) != ".md" {
					paths = append(paths, path)
				}
				return nil
			})
		}
	}
	return paths
}
