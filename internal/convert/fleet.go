package convert

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Fleet names the variables of several pipelines that will share an environment. A
// reference has the same variable in all of them. A secret that is written into a
// connector's config has one of its own.
type Fleet struct {
	names  map[string]string // by what the variable holds
	taken  map[string]bool
	shared bool
}

// NewFleet takes every file that will be converted.
func NewFleet(requests ...Request) *Fleet {
	f := &Fleet{names: map[string]string{}, taken: map[string]bool{}, shared: true}
	for _, req := range requests { // ${env:NAME} keeps its name, so no other may take it
		for _, e := range slices.Concat(req.Config.Entries, req.Worker.Entries) {
			for _, match := range envReference.FindAllStringSubmatch(e.Value, -1) {
				f.taken[match[1]] = true
			}
		}
	}
	return f
}

var plainName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,60}$`)

// qualify returns what tells a connector's variable from those of the others, and the
// hint for its name. Neither depends on what else is converted, so that a value which
// was filled in once never comes to stand for another.
func (f *Fleet) qualify(connector, content, hint string) (identity, name string) {
	match := reference.FindStringSubmatch(content)
	switch isReference := match != nil && match[0] == content && match[1] != hiddenProvider; {
	case !f.shared:
		return content, hint
	case isReference && onlyPoints(match[1], content):
		file, key, _ := strings.Cut(path.Base(match[2]), ":")
		return content, fmt.Sprintf("%s_%.40s_%.40s_%s", match[1], strings.TrimSuffix(file, path.Ext(file)), key, digest(content))
	case isReference:
		return content, "secret_" + digest(content)
	case strings.Contains(content, WorkerSuffix):
		return content, "worker_" + hint
	case plainName.MatchString(connector):
		return connector + "\x00" + content, connector + "_" + hint
	}
	return connector + "\x00" + content, fmt.Sprintf("connector_%.40s_%s_%s", connector, digest(connector), hint)
}

func digest(text string) string { return fmt.Sprintf("%.3x", sha256.Sum256([]byte(text))) }
