package page

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"time"
)

// contentTypes is fixed, because package mime asks the machine, and a browser refuses a
// module of the wrong type.
var contentTypes = map[string]string{
	".css": "text/css; charset=utf-8",
	".js":  "text/javascript; charset=utf-8",
	".svg": "image/svg+xml",
}

type asset struct {
	content           []byte
	contentType, etag string
}

func (s *Site) addAssets(files fs.FS) {
	names, _ := fs.Glob(files, "assets/*") // the pattern is valid
	for _, name := range names {
		content, err := fs.ReadFile(files, name)
		if err != nil {
			panic(err)
		}
		contentType, known := contentTypes[path.Ext(name)]
		if _, taken := s.assets[path.Base(name)]; taken || !known {
			panic(name + " has the name of a shared asset, or is not CSS, JavaScript or SVG")
		}
		s.assets[path.Base(name)] = asset{content, contentType, fmt.Sprintf(`"%.12x"`, sha256.Sum256(content))}
	}
}

// ServeAsset is the handler for "GET /assets/{name}". The site's own assets and the
// shared ones are in that one folder, so a script imports "./dom.js".
func (s *Site) ServeAsset(w http.ResponseWriter, r *http.Request) {
	secure(w.Header())
	a, found := s.assets[path.Base(r.URL.Path)]
	if !found {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", a.contentType)
	w.Header().Set("Cache-Control", "no-cache") // ask each time, so that an upgrade shows at once
	w.Header().Set("ETag", a.etag)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(a.content))
}
