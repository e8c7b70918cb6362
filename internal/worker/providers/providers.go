// Package providers resolves the references in a connector's config, as Kafka's file,
// directory and environment config providers do.
package providers

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/convert/configfile"
	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/textfile"
)

// The classes, without their package.
const (
	fileClass      = "FileConfigProvider"
	directoryClass = "DirectoryConfigProvider"
	envClass       = "EnvVarConfigProvider"
)

var (
	// ${provider:key}, ${provider:path:key}, or ${NAME} for the secrets folder.
	reference  = regexp.MustCompile(`\$\{([\w.-]+)(:(?:([^}]*?):)?([^}]*))?\}`)
	secretName = regexp.MustCompile(`^[A-Z][A-Z0-9_]*$`)
)

// Providers are those that a worker's properties enable.
type Providers struct {
	byName map[string]provider
	loader *pipeline.Loader
}

type provider struct {
	class        string
	allowedPaths []string       // nil for all
	allowedNames *regexp.Regexp // of variables
}

// New reads config.providers. The loader has the secrets folder, and learns every
// secret so that it can redact it.
func New(properties map[string]string, loader *pipeline.Loader) (_ *Providers, warnings []string, err error) {
	all := &Providers{byName: map[string]provider{}, loader: loader}
	for _, name := range list(properties["config.providers"]) {
		prefix := "config.providers." + name + "."
		class := strings.TrimSpace(properties[prefix+"class"])
		p := provider{class: class[strings.LastIndexByte(class, '.')+1:]}
		switch p.class {
		case "":
			return nil, nil, fmt.Errorf("config.providers names %s, and there is no %sclass", name, prefix)
		case fileClass, directoryClass:
			if p.allowedPaths, err = allowedPaths(properties[prefix+"param.allowed.paths"]); err != nil {
				return nil, nil, fmt.Errorf("%sparam.allowed.paths: %w", prefix, err)
			}
			if p.allowedPaths == nil {
				warnings = append(warnings, fmt.Sprintf("Whoever can create a connector can read any of this user's files through the config provider %s; set %sparam.allowed.paths", name, prefix))
			}
		case envClass:
			if p.allowedNames, err = regexp.Compile("^(?:" + cmp.Or(strings.TrimSpace(properties[prefix+"param.allowlist.pattern"]), ".*") + ")$"); err != nil {
				return nil, nil, fmt.Errorf("%sparam.allowlist.pattern: %w", prefix, err)
			}
		default:
			warnings = append(warnings, fmt.Sprintf("nekton cannot run the config provider %s, so configs that use it are refused", name))
		}
		all.byName[name] = p
	}
	return all, warnings, nil
}

func list(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func allowedPaths(text string) ([]string, error) {
	paths := list(text)
	if i := slices.IndexFunc(paths, func(path string) bool { return !filepath.IsAbs(path) }); i >= 0 {
		return nil, fmt.Errorf("%s is not an absolute path", paths[i])
	}
	return paths, nil
}

// ReadFunc reads a file, and lets its caller know to watch it.
type ReadFunc func(path string) ([]byte, error)

// Resolve replaces each reference in a value, and returns the replacements too. Where
// Connect would leave a reference as it is, to be taken for the password, it fails.
func (all *Providers) Resolve(value string, isSecret bool, read ReadFunc) (resolved string, replacements []string, err error) {
	resolved = reference.ReplaceAllStringFunc(value, func(whole string) string {
		match := reference.FindStringSubmatch(whole)
		text, failure := whole, error(nil)
		if match[2] != "" {
			text, failure = all.fromProvider(match[1], match[3], match[4], read)
		} else if isSecret || all.loader.SecretsDir != "" && secretName.MatchString(match[1]) { // and not a router's ${topic}
			text, failure = all.fromSecretsDir(match[1], read)
		}
		if err = cmp.Or(err, failure); text != whole {
			replacements = append(replacements, strings.TrimSpace(text))
		}
		return text
	})
	return resolved, replacements, err
}

func (all *Providers) fromSecretsDir(name string, read ReadFunc) (string, error) {
	if all.loader.SecretsDir == "" {
		return "", errors.New("has a ${NAME}, which needs --secrets-dir; for a variable, enable EnvVarConfigProvider and write ${env:NAME}")
	}
	_, _ = read(filepath.Join(all.loader.SecretsDir, name)) // to have it watched
	secret, found, err := all.loader.ReadSecret(name)
	if err == nil && !found {
		err = fmt.Errorf("--secrets-dir has no file %s", name)
	}
	all.learn(secret)
	return secret, err
}

func (all *Providers) learn(secret string) {
	if secret = strings.TrimSpace(secret); secret != "" {
		all.loader.AddSecret(secret)
	}
}

func (all *Providers) fromProvider(name, path, key string, read ReadFunc) (value string, err error) {
	switch p, enabled := all.byName[name]; {
	case !enabled:
		return "", fmt.Errorf("refers to the config provider %.40q, which the worker's config.providers does not name", name)
	case p.class == envClass:
		value, err = p.variable(path, key)
		if !pipeline.IsSecretName(key) { // the field that it goes to may still make it one
			return value, err
		}
	case p.class == fileClass:
		value, err = p.property(path, key, read)
	case p.class == directoryClass:
		value, err = p.file(path, key, read)
	default:
		err = fmt.Errorf("nekton cannot run the config provider %s; it has %s, %s and %s", name, fileClass, directoryClass, envClass)
	}
	all.learn(value)
	return value, err
}

func (p provider) variable(path, name string) (string, error) {
	value, isSet := os.LookupEnv(name)
	switch {
	case path != "":
		return "", errors.New("a reference to a variable has no path and no default; write ${env:NAME}")
	case !p.allowedNames.MatchString(name):
		return "", fmt.Errorf("the variable %.100s is not in the provider's allowlist.pattern", name)
	case !isSet:
		return "", fmt.Errorf("the variable %.100s is not set", name)
	}
	return value, nil
}

func (p provider) property(path, key string, read ReadFunc) (string, error) {
	data, err := p.read(path, read)
	if err != nil {
		return "", err
	}
	properties, err := configfile.ReadProperties(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	value, found := properties[key]
	if !found {
		return "", fmt.Errorf("%s has no key %.100s", path, key)
	}
	return value, nil
}

func (p provider) file(folder, name string, read ReadFunc) (string, error) {
	if folder == "" || name != filepath.Base(name) {
		return "", errors.New("a reference to a file in a folder is written ${provider:/folder:name}")
	}
	data, err := p.read(filepath.Join(folder, name), read)
	if err == nil {
		data, err = textfile.Decode(data)
	}
	// Java keeps the final line break, which then breaks a JAAS text or a URL around the reference.
	return strings.TrimRight(string(data), "\r\n"), err
}

func (p provider) read(path string, read ReadFunc) ([]byte, error) {
	if path == "" {
		return nil, errors.New("a reference to a file is written ${provider:/path:key}")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if p.allowedPaths != nil && !p.allows(path) {
		return nil, fmt.Errorf("%.300s is outside the provider's allowed.paths", path)
	}
	return read(path)
}

// allows goes by where a path leads, so that a link cannot lead out. One that leads
// nowhere goes by its name, so that the answer does not tell what exists elsewhere.
func (p provider) allows(path string) bool {
	target, err := filepath.EvalSymlinks(path)
	return slices.ContainsFunc(p.allowedPaths, func(allowed string) bool {
		if errors.Is(err, fs.ErrNotExist) {
			return isInside(path, allowed)
		}
		allowed, _ = filepath.EvalSymlinks(allowed)
		return err == nil && allowed != "" && isInside(target, allowed)
	})
}

func isInside(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}
