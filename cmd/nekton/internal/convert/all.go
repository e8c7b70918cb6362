package convert

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nekton/nekton/cmd/nekton/internal/cliargs"
	"github.com/nekton/nekton/cmd/nekton/internal/display"
	"github.com/nekton/nekton/internal/convert"
	"github.com/nekton/nekton/internal/convert/configfile"
)

const reportFile, secretsFile = "report.md", "secrets.env"

// item is a connector that was found, or a file that could not be read, and what has become of it.
type item struct {
	configfile.Found
	path     string
	pipeline string
	report   *convert.Report // nil with Err
}

func (i item) converted() bool { return i.Err == nil && !i.report.Refused() }

// fileName keeps any name inside the folder, and in a worker's sight.
func (i item) fileName() string {
	name := strings.ReplaceAll(url.PathEscape(i.Name), "%20", " ")
	if rest, hidden := strings.CutPrefix(name, "."); hidden {
		name = "%2E" + rest
	}
	if stem, isTest := strings.CutSuffix(name, "_benthos_test"); isTest {
		name = stem + "%5Fbenthos_test"
	}
	return name + ".yaml"
}

// convertAll writes what it can, and then fails if anything is left over.
func convertAll(common convert.Request, paths []string, workerPath, folder string, out io.Writer) error {
	items, err := findAll(paths, workerPath)
	if err != nil {
		return err
	}
	requests := make([]convert.Request, len(items))
	for i, each := range items {
		requests[i] = common
		requests[i].Config, requests[i].Label = each.File, each.Name
	}
	fleet, files := convert.NewFleet(requests...), map[string]string{}
	for i := range items {
		if each := &items[i]; each.Err == nil {
			requests[i].Fleet = fleet
			if each.pipeline, each.report = convert.Convert(requests[i]); each.converted() {
				files[each.fileName()] = each.pipeline
			}
		}
	}
	converted := len(files)
	files[reportFile], files[secretsFile] = summary(items), blankSecrets(items)
	if err := writeNew(folder, files); err != nil {
		return err
	}
	fmt.Fprintf(out, "Wrote %s to %s. Read %s there, and fill in %s.\n", display.Count(converted, "pipeline"), folder, reportFile, secretsFile)
	var left []string
	for _, each := range items {
		if !each.converted() {
			left = append(left, display.Line(each.Name))
		}
	}
	if left != nil {
		return fmt.Errorf("not converted, for the reasons in %s: %s", reportFile, strings.Join(left, ", "))
	}
	return nil
}

func findAll(args []string, workerPath string) (items []item, err error) {
	worker, _ := os.Stat(workerPath) // nil without --worker
	for _, arg := range args {
		paths, err := filesIn(arg)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && os.SameFile(info, worker) {
				continue
			}
			found, err := cliargs.ReadWith(configfile.ReadAll, configfile.Options{Path: path})
			if err != nil && path == arg {
				return nil, err
			} else if err != nil {
				found = []configfile.Found{{Name: filepath.Base(path), Err: err}}
			}
			for _, each := range found {
				items = append(items, named(item{Found: each, path: path}))
			}
		}
	}
	if items == nil {
		return nil, errors.New("found no file to convert")
	}
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	for i := 1; i < len(items); i++ {
		if a, b := &items[i-1], &items[i]; strings.EqualFold(a.Name, b.Name) { // some file systems ignore letter case
			b.Err = cmp.Or(b.Err, fmt.Errorf("two connectors have this name, in %s and %s; convert them apart", a.path, b.path))
			a.Err = cmp.Or(a.Err, b.Err)
		}
	}
	return items, nil
}

// named calls a connector without a name after its file. That is not taken for its name in
// Connect, since a wrong guess would give it the wrong consumer group.
func named(each item) item {
	each.Name = cmp.Or(strings.TrimSpace(each.Name), strings.TrimSuffix(filepath.Base(each.path), filepath.Ext(each.path)))
	return each
}

var settingsExtensions = []string{".json", ".properties", ".yaml", ".yml", ".env"}

// filesIn returns a file itself, or the settings files in and below a folder.
func filesIn(root string) (paths []string, err error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, nil //nolint:nilerr // reading it tells what is wrong
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name != "." && strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains(settingsExtensions, strings.ToLower(filepath.Ext(name))):
			paths = append(paths, filepath.Join(root, name))
		}
		return nil
	})
	return paths, err
}

// writeNew overwrites nothing, since a file may have been edited or filled in.
func writeNew(folder string, files map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if _, err := os.Lstat(filepath.Join(folder, name)); err == nil {
			return fmt.Errorf("%s exists already, so nothing was written; give --out a new folder", filepath.Join(folder, name))
		}
	}
	err := os.MkdirAll(folder, 0o755)
	for name, text := range files {
		mode := fs.FileMode(0o644)
		if name == secretsFile {
			mode = 0o600
		}
		err = cmp.Or(err, os.WriteFile(filepath.Join(folder, name), []byte(text), mode))
	}
	return err
}
