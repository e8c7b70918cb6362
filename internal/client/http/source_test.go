package httpclient

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// ownClients finds each use of net/http that makes a client or takes the default
// one. Naming the type *http.Client is allowed, which forbidigo cannot express.
func ownClients(t *testing.T, name string, source []byte) (places []string) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, name, source, parser.SkipObjectResolution)
	require.NoError(t, err)
	local := ""
	for _, spec := range file.Imports {
		if spec.Path.Value == `"net/http"` {
			if local = "http"; spec.Name != nil {
				local = spec.Name.Name
			}
		}
	}
	member := func(node ast.Node) string {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if pkg, ok := selector.X.(*ast.Ident); ok && pkg.Name == local {
				return selector.Sel.Name
			}
		}
		return ""
	}
	forbidden := []string{"Client", "Transport", "DefaultClient", "DefaultTransport", "Get", "Head", "Post", "PostForm"}
	ast.Inspect(file, func(node ast.Node) bool {
		if pointer, ok := node.(*ast.StarExpr); ok && member(pointer.X) == "Client" {
			return false
		}
		if slices.Contains(forbidden, member(node)) {
			places = append(places, files.Position(node.Pos()).String())
		}
		return true
	})
	return places
}

func TestOnlyThisPackageBuildsHTTPClients(t *testing.T) {
	sample := `package p; import web "net/http"; var fine *web.Client; var a, b, c = &web.Client{}, new(web.Transport), web.DefaultClient`
	require.Len(t, ownClients(t, "sample.go", []byte(sample)), 3)

	root := os.DirFS("../../..")
	for _, folder := range []string{"cmd", "internal", "outputs", "plugins", "processors"} {
		require.NoError(t, fs.WalkDir(root, folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || path == "internal/client/http/client.go" {
				return err
			}
			source, err := fs.ReadFile(root, path)
			assert.Empty(t, ownClients(t, path, source), "use httpclient.New")
			return err
		}))
	}
}
