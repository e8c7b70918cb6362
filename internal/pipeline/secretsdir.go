package pipeline

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/internal/textfile"
)

// SecretFiles returns the files that the variables in a pipeline's text may be read from.
func (l *Loader) SecretFiles(text string) (paths []string) {
	for _, match := range variable.FindAllStringSubmatch(text, -1) {
		if l.SecretsDir != "" {
			paths = append(paths, filepath.Join(l.SecretsDir, match[1]))
		}
	}
	return paths
}

// ReadSecret returns the text of a file in the secrets folder, without its final line break.
func (l *Loader) ReadSecret(name string) (value string, found bool, err error) {
	if l.SecretsDir == "" {
		return "", false, nil
	}
	text, err := os.ReadFile(filepath.Join(l.SecretsDir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	}
	if err == nil {
		text, err = textfile.Decode(text)
	}
	if err != nil {
		return "", false, fmt.Errorf("--secrets-dir: %w", err)
	}
	value, hadBreak := strings.CutSuffix(string(text), "\n")
	if hadBreak {
		value = strings.TrimSuffix(value, "\r")
	}
	return value, true, nil
}

// insertSecrets replaces the marks that substitute left.
func insertSecrets(root *yaml.Node, references []reference) (inserted bool) {
	var pairs []string
	for _, r := range references {
		if r.mark != "" {
			pairs = append(pairs, r.mark, r.secret)
		}
	}
	return replaceInScalars(root, strings.NewReplacer(pairs...))
}

// replaceInScalars changes text without changing the document's structure.
func replaceInScalars(root *yaml.Node, replacer *strings.Replacer) (changed bool) {
	for node := range nodes(root) {
		value := replacer.Replace(node.Value)
		if value == node.Value {
			continue
		}
		node.Value, node.Tag, changed = value, "", true
		if !isNumberOrBool(node) {
			node.Tag = "!!str"
		}
	}
	return changed
}

// Spell returns what to give Benthos for each secret that the files read from the
// secrets folder. Benthos pastes a variable into the text before it parses the YAML,
// so the secret must be escaped to suit the quotes around it. Each spelling is
// tried, and the one is taken that gives every file its right meaning.
func (l *Loader) Spell(files []*File) (map[string]string, error) {
	users := map[string][]*File{}
	for _, file := range files {
		for _, r := range file.references {
			if r.mark != "" && !slices.Contains(users[r.name], file) {
				users[r.name] = append(users[r.name], file)
			}
		}
	}
	chosen := map[string]string{}
	for name, files := range users {
		value, _, err := l.ReadSecret(name)
		if err != nil {
			return nil, err
		}
		candidates := spellings(value)
		i := slices.IndexFunc(candidates, func(spelling string) bool {
			return !slices.ContainsFunc(files, func(file *File) bool { return !l.readsAlike(file, name, spelling) })
		})
		if i < 0 {
			line := files[0].references[slices.IndexFunc(files[0].references, func(r reference) bool { return r.name == name })].line
			return nil, inFile(files[0].Path, errorAt(line,
				"the secret %s has characters that YAML would misread; put double quotes around every value that has ${%[1]s} in it", name))
		}
		chosen[name] = candidates[i]
	}
	return chosen, nil
}

// spellings lists the ways to write a value: as a whole scalar, as it is, inside
// double quotes and inside single quotes. Those for ${NAME|base64decode} follow.
func spellings(value string) []string {
	forms := func(value string) []string {
		quoted := strings.ReplaceAll(strconv.QuoteToASCII(value), "$", `\x24`)
		return []string{quoted, value, quoted[1 : len(quoted)-1], strings.ReplaceAll(value, "'", "''")}
	}
	all := forms(value)
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
		for _, form := range forms(string(decoded)) {
			all = append(all, base64.StdEncoding.EncodeToString([]byte(form)))
		}
	}
	return all
}

func (l *Loader) readsAlike(file *File, name, spelling string) bool {
	source := file.Source
	source.variables = map[string]string{name: spelling}
	d, err := l.decode(source)
	if err != nil {
		return false
	}
	pasted, err := l.build(d)
	return err == nil && equal(file.root, pasted.root) && !slices.ContainsFunc(pasted.Notes, func(note Note) bool {
		return note.Rule == unquotedSecret && !slices.Contains(file.Notes, note)
	})
}
