package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// module is third-party code that is linked into the binary.
type module struct {
	Path, Version, Dir string
	Main               bool
	Replace            *struct{}

	packageDirs []string
}

// linkedModules lists Go's standard library, then the modules by path.
func linkedModules(p platform) ([]*module, error) {
	settings, err := p.goTool("env", "GOVERSION", "GOROOT")
	if err != nil {
		return nil, err
	}
	version, root, _ := strings.Cut(strings.TrimSpace(string(settings)), "\n")
	listing, err := p.goTool("list", "-deps", "-json=Dir,Module", mainPackage)
	if err != nil {
		return nil, err
	}

	byPath := map[string]*module{}
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var listed struct {
			Dir    string
			Module *module
		}
		if err := decoder.Decode(&listed); err != nil {
			return nil, err
		}
		m := listed.Module
		if m == nil || m.Main {
			continue
		}
		if m.Dir == "" {
			return nil, fmt.Errorf("%s is vendored, and so may be modified; build from the module cache", m.Path)
		}
		if byPath[m.Path] == nil {
			byPath[m.Path] = m
		}
		byPath[m.Path].packageDirs = append(byPath[m.Path].packageDirs, listed.Dir)
	}

	modules := []*module{{Path: "std", Version: version, Dir: root, packageDirs: []string{root}}}
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		modules = append(modules, byPath[path])
	}
	return modules, nil
}
