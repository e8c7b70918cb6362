// Package page is what nekton's pages in the browser share: the layout, the stylesheet,
// the content security policy and the serving of embedded assets.
//
// A page refers to everything by relative URLs. So a Site works under any prefix that
// http.StripPrefix removes, and behind a proxy that adds another.
package page

import (
	"bytes"
	"cmp"
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
)

// Policy is the content security policy: no inline script or style, and nothing from elsewhere.
const Policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

//go:embed layout.html assets
var shared embed.FS

// Link is an entry of the navigation. A URL without a leading slash starts at the site's root.
type Link struct {
	Label, URL string
	Current    bool
}

// View is one page.
type View struct {
	Title string
	Links []Link
	// Styles and Scripts are the names of assets. Scripts are modules.
	Styles, Scripts []string
	// Template names the template that fills <main>. It is given Data.
	Template string
	Data     any
}

// Site is a set of templates with their assets. It is safe for concurrent use.
type Site struct {
	templates *template.Template
	assets    map[string]asset
}

var layout = template.Must(template.ParseFS(shared, "layout.html"))

// New reads templates/*.html and assets/* from embedded files. It panics if they are faulty.
func New(files fs.FS, functions template.FuncMap) *Site {
	s := &Site{
		templates: template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/*.html")),
		assets:    map[string]asset{},
	}
	s.addAssets(shared)
	s.addAssets(files)
	return s
}

// Root returns the way from a request's page back to the site's root, such as "./" or "../../".
func Root(r *http.Request) string {
	depth := strings.Count(strings.TrimPrefix(r.URL.EscapedPath(), "/"), "/")
	return cmp.Or(strings.Repeat("../", depth), "./")
}

// Render answers with a whole page.
func (s *Site) Render(w http.ResponseWriter, r *http.Request, status int, view View) {
	var main, whole bytes.Buffer
	err := s.templates.ExecuteTemplate(&main, view.Template, view.Data)
	if err == nil {
		err = layout.Execute(&whole, frame{view, Root(r), template.HTML(main.String())})
	}
	send(w, status, whole.Bytes(), err)
}

// RenderPart answers with one template and no layout, for a script to put into its page.
func (s *Site) RenderPart(w http.ResponseWriter, status int, name string, data any) {
	var part bytes.Buffer
	err := s.templates.ExecuteTemplate(&part, name, data)
	send(w, status, part.Bytes(), err)
}

// frame is what the layout is given.
type frame struct {
	View
	Root string
	Main template.HTML
}

// Resolve turns a Link's URL into one that works from this page.
func (f frame) Resolve(url string) string {
	if path.IsAbs(url) {
		return url
	}
	return f.Root + url
}

// send writes the HTML only once all of it is there, so that a fault never leaves half a page.
func send(w http.ResponseWriter, status int, html []byte, err error) {
	secure(w.Header())
	if err != nil {
		http.Error(w, "The page cannot be shown: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(html) // the client may have gone
}

func secure(header http.Header) {
	header.Set("Content-Security-Policy", Policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
}
