package main

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// mpl is allowed only for code as its authors published it, whose source anyone can get.
const mpl = "MPL-2.0"

var allowed = []string{"0BSD", "Apache-2.0", "BSD-2-Clause", "BSD-2-Clause-Views", "BSD-3-Clause", "ISC", "MIT", "MIT-0", mpl, "Unlicense", "Zlib"}

const tablePath = "tools/dist/licences.tsv"

// licenceTable identifies licence files by their hash, so that any change to one,
// such as an added condition, has to be read before it is shipped.
//
//go:embed licences.tsv
var licenceTable string

var tableRow = regexp.MustCompile(`^([0-9a-f]{64})\t([^\t]+)\t[^\t]+$`)

// parseLicenceTable returns the SPDX ids for each SHA-256.
func parseLicenceTable(table string) (map[string][]string, error) {
	known := map[string][]string{}
	for i, line := range strings.Split(table, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		row := tableRow.FindStringSubmatch(line)
		if row == nil {
			return nil, fmt.Errorf("%s:%d: expected a SHA-256, an SPDX id and a file's name, separated by tabs", tablePath, i+1)
		}
		known[row[1]] = append(known[row[1]], strings.Split(row[2], " AND ")...)
	}
	return known, nil
}

var (
	licenceName = regexp.MustCompile(`(?i)licen[cs]e|^copying`)
	noticeName  = regexp.MustCompile(`(?i)^(notice|patents)`)
	sourceName  = regexp.MustCompile(`\.(go|s|sh|json|ya?ml)$|^\.`)
)

// thirdPartyNotice returns a list of the modules and then their licences and
// notices, or an error that names every module whose terms are not allowed.
func thirdPartyNotice(modules []*module) ([]byte, error) {
	known, err := parseLicenceTable(licenceTable)
	if err != nil {
		return nil, err
	}
	var index, texts bytes.Buffer
	index.WriteString("nekton contains these Go modules. \"go mod download MODULE@VERSION\" gets the source of one.\n\n")
	var refusals []error
	for _, m := range modules {
		files, err := m.legalFiles()
		if err != nil {
			return nil, err
		}
		licences, err := m.licences(files, known)
		if err != nil {
			refusals = append(refusals, fmt.Errorf("%s: %w", m.Path, err))
		}
		fmt.Fprintf(&index, "%s@%s  %s\n", m.Path, m.Version, strings.Join(licences, ", "))
		for _, f := range files {
			fmt.Fprintf(&texts, "\n===== %s: %s =====\n\n%s\n", m.Path, f.name, bytes.TrimSpace(f.data))
		}
	}
	return append(index.Bytes(), texts.Bytes()...), errors.Join(refusals...)
}

// legalFiles looks in each linked package's folder and in those above it, since
// a package may have terms of its own.
func (m *module) legalFiles() (files []file, err error) {
	var dirs []string
	for _, dir := range m.packageDirs {
		for ; len(dir) >= len(m.Dir); dir = filepath.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			name := entry.Name()
			if entry.IsDir() || sourceName.MatchString(name) || !licenceName.MatchString(name) && !noticeName.MatchString(name) {
				continue
			}
			data, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				return nil, err
			}
			files = append(files, file{name: filepath.ToSlash(filepath.Join(dir, name)[len(m.Dir)+1:]), data: data})
		}
	}
	return files, nil
}

// licences returns the SPDX ids of the module's files, if all are known and allowed.
func (m *module) licences(files []file, known map[string][]string) ([]string, error) {
	var ids []string
	var refusals []error
	for _, f := range files {
		if !licenceName.MatchString(filepath.Base(f.name)) {
			continue
		}
		hash := fmt.Sprintf("%x", sha256.Sum256(f.data))
		if known[hash] == nil {
			refusals = append(refusals, fmt.Errorf("%s is not a known licence file. Read all of %s. If it adds no terms to its licence, add this line to %s, with the licence's id for SPDX-ID:\n%s\tSPDX-ID\t%s/%s",
				f.name, filepath.Join(m.Dir, f.name), tablePath, hash, m.Path, f.name))
		}
		for _, id := range known[hash] {
			switch {
			case !slices.Contains(allowed, id):
				refusals = append(refusals, fmt.Errorf("%s is %s, which is not one of %s", f.name, id, strings.Join(allowed, ", ")))
			case id == mpl && m.Replace != nil:
				refusals = append(refusals, fmt.Errorf("%s is allowed only unmodified, and go.mod replaces this module", mpl))
			}
			ids = append(ids, id)
		}
	}
	if len(ids) == 0 && len(refusals) == 0 {
		return nil, errors.New("it has no licence file")
	}
	slices.Sort(ids)
	return slices.Compact(ids), errors.Join(refusals...)
}
