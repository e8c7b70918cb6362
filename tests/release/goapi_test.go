package release

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nekton/nekton/tests/internal/harness"
)

const module = "github.com/nekton/nekton/"

func goTool(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Dir = harness.Path(".")
	p := harness.Start(t, cmd)
	require.Zero(t, p.Wait())
	return p.Stdout.String()
}

// publicPackages returns the folders that another module can import.
func publicPackages(t *testing.T) (folders []string) {
	for path := range strings.FieldsSeq(goTool(t, "list", "-f", `{{if ne .Name "main"}}{{.ImportPath}}{{end}}`, "./...")) {
		folder := strings.TrimPrefix(path, module)
		if parts := strings.Split(folder, "/"); parts[0] != "tests" && !slices.Contains(parts, "internal") {
			folders = append(folders, folder)
		}
	}
	return folders
}

// exportedNames lists a package's exported declarations with their types.
func exportedNames(t *testing.T, folder string) (lines facts) {
	pkg, err := build.ImportDir(harness.Path(folder), 0)
	require.NoError(t, err)
	lines.addf("%s: package %s", folder, pkg.Name)
	for _, name := range pkg.GoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(pkg.Dir, name), nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		ast.FileExports(file)
		for _, declaration := range file.Decls {
			for _, line := range describeDeclaration(declaration) {
				lines.addf("%s: %s", folder, line)
			}
		}
	}
	return lines
}

func describeDeclaration(declaration ast.Decl) (lines facts) {
	switch d := declaration.(type) {
	case *ast.FuncDecl:
		if d.Recv == nil {
			lines.addf("%s %s", d.Name, typeText(d.Type))
		} else if receiver := typeText(d.Recv.List[0].Type); ast.IsExported(strings.TrimPrefix(receiver, "*")) {
			lines.addf("%s.%s %s", receiver, d.Name, typeText(d.Type))
		}
	case *ast.GenDecl:
		for _, spec := range d.Specs {
			switch s := spec.(type) {
			case *ast.TypeSpec:
				lines.addf("type %s", s.Name)
			case *ast.ValueSpec:
				for _, name := range s.Names {
					lines.addf("%s %s %s", d.Tok, name, typeText(s.Type))
				}
			}
		}
	}
	return lines
}

// typeText leaves out the names of parameters, which no caller depends on.
func typeText(expr ast.Expr) string {
	if expr == nil {
		return "(inferred)"
	}
	ast.Inspect(expr, func(node ast.Node) bool {
		if list, ok := node.(*ast.FieldList); ok {
			var unnamed []*ast.Field
			for _, f := range list.List {
				unnamed = append(unnamed, slices.Repeat([]*ast.Field{{Type: f.Type}}, max(1, len(f.Names)))...)
			}
			list.List = unnamed
		}
		return true
	})
	return types.ExprString(expr)
}

func TestGoNames(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		var names facts
		for _, folder := range publicPackages(t) {
			names = append(names, exportedNames(t, folder)...)
		}
		r.pinAtLeast(t, "go_names.txt", names)
	})
}

const listRegistered = `package main

import (
	"fmt"

	"github.com/redpanda-data/benthos/v4/public/service"

	_ %q
)

func show(kind string) func(string, *service.ConfigView) {
	return func(name string, _ *service.ConfigView) { fmt.Println(kind, name) }
}

func main() {
	env := service.GlobalEnvironment()
	env.WalkInputs(show("input"))
	env.WalkProcessors(show("processor"))
	env.WalkOutputs(show("output"))
	env.WalkMetrics(show("metrics"))
}
`

// registeredBy runs a program that imports one package alone. It is compiled as
// the harness compiles nekton, so that it only has to be linked.
func registeredBy(t *testing.T, folder string) (lines facts) {
	args := []string{"run", "-ldflags=-s -w"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	program := harness.WriteFile(t, "main.go", fmt.Sprintf(listRegistered, module+folder))
	for line := range strings.Lines(goTool(t, append(args, program)...)) {
		kind, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if !recording() || (component{Name: name, Type: kind}).isOurs() {
			lines.addf("%s: %s %s", folder, kind, name)
		}
	}
	return lines
}

// Most packages export no name: a program imports them for what they register.
func TestEachPackageRegistersItsComponents(t *testing.T) {
	t.Parallel()
	harness.Binary(t)
	var registered facts
	for _, folder := range publicPackages(t) {
		if folder != "config" && folder != "resources" {
			registered = append(registered, registeredBy(t, folder)...)
		}
	}
	t.Run("releases", func(t *testing.T) {
		eachRelease(t, func(t *testing.T, r release) { r.pinAtLeast(t, "go_imports.txt", registered) })
	})
}
