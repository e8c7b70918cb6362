package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/licensecheck"
)

// mpl is allowed only for code as its authors published it, whose source anyone can get.
const mpl = "MPL-2.0"

var allowed = []string{"0BSD", "Apache-2.0", "BSD-2-Clause", "BSD-2-Clause-Views", "BSD-3-Clause", "ISC", "MIT", "MIT-0", mpl, "Unlicense", "Zlib"}

// An allowed licence must not carry other terms in with it. So most of its file
// must be known text, and the rest, usually credits, must not read like a condition.
const leastRecognised = 80 // per cent

var condition = regexp.MustCompile(`(?i)commercial|\b(must|shall|may not|only|except|unless)\b|prohibit|forbid|restrict|permi(t|ssion)`)

var (
	licenceName = regexp.MustCompile(`(?i)licen[cs]e|^copying`)
	noticeName  = regexp.MustCompile(`(?i)^(notice|patents)`)
	sourceName  = regexp.MustCompile(`\.(go|s|sh|json|ya?ml)$|^\.`)
)

// thirdPartyNotice returns a list of the modules and then their licences and
// notices, or an error that names every module whose terms are not allowed.
func thirdPartyNotice(modules []*module) ([]byte, error) {
	var index, texts bytes.Buffer
	index.WriteString("nekton contains these Go modules. \"go mod download MODULE@VERSION\" gets the source of one.\n\n")
	var refusals []error
	for _, m := range modules {
		files, err := m.legalFiles()
		if err != nil {
			return nil, err
		}
		licences, err := m.judge(files)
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

// judge returns the licences that the files hold.
func (m *module) judge(files []file) (licences []string, err error) {
	for _, f := range files {
		if !licenceName.MatchString(filepath.Base(f.name)) {
			continue
		}
		found := licensecheck.Scan(f.data)
		unknown := slices.Clone(f.data)
		for _, match := range found.Match {
			clear(unknown[match.Start:match.End])
			switch {
			case !slices.Contains(allowed, match.ID):
				return nil, fmt.Errorf("%s is %s, which is not one of %s", f.name, match.ID, strings.Join(allowed, ", "))
			case match.ID == mpl && m.Replace != nil:
				return nil, fmt.Errorf("%s is allowed only unmodified, and go.mod replaces this module", mpl)
			}
			licences = append(licences, match.ID)
		}
		if found.Percent < leastRecognised {
			return nil, fmt.Errorf("only %.0f%% of %s is a known licence", found.Percent, f.name)
		}
		if word := condition.Find(unknown); word != nil {
			return nil, fmt.Errorf("%s has terms beside its licence; read the part with %q", f.name, word)
		}
	}
	if len(licences) == 0 {
		return nil, errors.New("it has no licence file")
	}
	slices.Sort(licences)
	return slices.Compact(licences), nil
}
