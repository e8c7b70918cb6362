package kerberos

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/nekton/nekton/internal/textfile"
)

// maxIncludeDepth ends a file that includes itself.
const maxIncludeDepth = 8

// profile holds the values of a krb5.conf in the order of the file, by their path: the
// section, any subsections, and the tag.
type profile map[string][]string

func profileKey(path ...string) string { return strings.Join(path, "\n") }

func (p profile) all(path ...string) []string { return p[profileKey(path...)] }

// first returns the value that counts for a tag that takes only one, or "".
func (p profile) first(path ...string) string {
	if values := p.all(path...); len(values) > 0 {
		return values[0]
	}
	return ""
}

// include adds a file.
func (p profile) include(file string, depth int) error {
	if depth > maxIncludeDepth {
		return errors.New("the files include each other")
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	text, err := textfile.DecodeLatin1(data) // only comments go beyond ASCII
	if err == nil {
		err = p.parse(string(text), func(path string, isFolder bool) error {
			if !filepath.IsAbs(path) {
				path = filepath.Join(filepath.Dir(file), path)
			}
			if isFolder {
				return p.includeFolder(path, depth+1)
			}
			return p.include(path, depth+1)
		})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// includedName leaves out backups and the like, as MIT Kerberos does.
var includedName = regexp.MustCompile(`^[\w-]+$|^[^.].*\.conf$`)

// includeFolder excuses a missing folder, as Java does. A file that is mounted into a
// container often comes without the folders that it names.
func (p profile) includeFolder(folder string, depth int) error {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if !entry.IsDir() && includedName.MatchString(entry.Name()) {
			if err := p.include(filepath.Join(folder, entry.Name()), depth); err != nil {
				return err
			}
		}
	}
	return nil
}

var (
	includeLine = regexp.MustCompile(`^include(dir)?\s+([^=\s].*)`)
	sectionLine = regexp.MustCompile(`^\[([^\]]*)\]`)
	// A star marks a value as final, which matters only between files that disagree.
	relationLine = regexp.MustCompile(`^([^=]*?)[\s*]*=\s*(.*?)[\s*]*(?:\s[#;].*)?$`)
)

func (p profile) parse(text string, include func(path string, isFolder bool) error) error {
	var path []string // empty before the first section, where anything may stand
	var lastTag string
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		directive, section, relation := includeLine.FindStringSubmatch(line), sectionLine.FindStringSubmatch(line), relationLine.FindStringSubmatch(line)
		switch {
		case line == "", line[0] == '#', line[0] == ';':
		case directive != nil:
			if err := include(directive[2], directive[1] != ""); err != nil {
				return err
			}
		case section != nil:
			path = []string{strings.ToLower(strings.TrimSpace(section[1]))}
		case len(path) == 0:
		case line == "{":
			path = append(path, lastTag)
		case line[0] == '}' && len(path) > 1:
			path = path[:len(path)-1]
		case relation == nil:
			return fmt.Errorf("line %d: expected a [section], or a name, = and a value", i+1)
		case relation[2] == "{":
			path = append(path, relation[1])
		case relation[2] == "": // its brace may be on the next line
			lastTag = relation[1]
		default:
			key := profileKey(profileKey(path...), relation[1])
			p[key] = append(p[key], unquote(relation[2]))
		}
	}
	return nil
}

func unquote(value string) string {
	if text, err := strconv.Unquote(value); err == nil {
		return text
	}
	return value
}
