package pipeline

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Expand lists, once each, the files that Benthos will read for these arguments:
// files, folders, "folder/...", and patterns with "*" or "**". A file that it missed
// would run unchecked. It leaves Benthos to report what is missing or unreadable.
func Expand(args []string) []string {
	var paths []string
	for _, arg := range args {
		switch {
		case arg == "..." || strings.HasSuffix(arg, "/..."):
			paths = append(paths, below(filepath.Dir(arg), "**/*{yaml,yml}")...)
		case strings.Contains(arg, "**"):
			paths = append(paths, recursiveGlob(arg)...)
		default:
			matches, _ := filepath.Glob(arg)
			for _, match := range matches {
				paths = append(paths, below(match, "**/*.{yaml,yml}")...)
			}
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(paths, func(path string) bool {
		repeated := seen[filepath.Clean(path)]
		seen[filepath.Clean(path)] = true
		info, err := os.Stat(path)
		return repeated || err != nil || info.IsDir()
	})
}

// StreamFile is a file of "nekton streams", with the id that Benthos gives it.
type StreamFile struct{ ID, Path string }

// StreamFiles lists the streams for these arguments. A folder's unit tests are left out.
func StreamFiles(args []string) (streams []StreamFile) {
	for _, target := range glob(args) {
		for _, path := range below(target, "**/*.{yaml,yml}") {
			name := filepath.Base(path)
			if path != target {
				name, _ = filepath.Rel(target, path) // it is below target
			}
			id := strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(name, ".yaml"), ".yml"), string(filepath.Separator), "_")
			if !isFolder(path) && (path == target || !strings.HasSuffix(id, "_benthos_test")) {
				streams = append(streams, StreamFile{id, path})
			}
		}
	}
	return streams
}

// glob expands patterns, and does not look into the folders that they name. A plain
// path is kept even if it is missing, so that reading it fails.
func glob(patterns []string) (paths []string) {
	for _, pattern := range patterns {
		switch {
		case strings.Contains(pattern, "**"):
			paths = append(paths, slices.DeleteFunc(recursiveGlob(pattern), isFolder)...)
		case strings.ContainsAny(pattern, `*?[\`):
			matches, _ := filepath.Glob(pattern) // a bad pattern matches nothing
			paths = append(paths, matches...)
		default:
			paths = append(paths, pattern)
		}
	}
	return paths
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// recursiveGlob takes a pattern piece by piece, because Benthos's "**" is not a
// shell's. It stands for every path at or below the text before it, the text after
// it may lead through a symbolic link, and a folder that matches is taken whole.
func recursiveGlob(pattern string) []string {
	paths := []string{""}
	for piece := range strings.SplitSeq(pattern, "**") {
		var next []string
		for _, path := range paths {
			matches, _ := filepath.Glob(path + piece)
			for _, match := range matches {
				next = append(next, below(match, "**/*")...)
			}
		}
		slices.Sort(next)
		paths = slices.Compact(next)
	}
	return paths
}

// below returns root and, if that is a folder, what matches inside it. Like
// Benthos, it does not descend through the symbolic links that it meets.
func below(root, pattern string) []string {
	paths := []string{root}
	names, _ := doublestar.Glob(os.DirFS(root), pattern, doublestar.WithNoFollow())
	for _, name := range names {
		paths = append(paths, filepath.Join(root, name))
	}
	return paths
}
