package page

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

var site = New(fstest.MapFS{
	"templates/pages.html": {Data: []byte(`{{define "hello"}}<p>{{.}}</p>{{end}}{{define "faulty"}}<p>half{{.Absent}}{{end}}`)},
	"assets/own.js":        {Data: []byte("export {};")},
}, nil)

func render(path string, view View) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	site.Render(w, httptest.NewRequest(http.MethodGet, path, nil), http.StatusOK, view)
	return w
}

func TestTextStaysText(t *testing.T) {
	w := render("/", View{Title: "<i>", Template: "hello", Data: "<script>", Links: []Link{{Label: "<b>", URL: "x"}}})
	assert.Equal(t, Policy, w.Header().Get("Content-Security-Policy"))
	assert.Contains(t, w.Body.String(), "<p>&lt;script&gt;</p>")
	assert.NotRegexp(t, "<(i|b|script)>", w.Body.String())
}

func TestURLsStartAtTheRoot(t *testing.T) {
	view := View{Template: "hello", Scripts: []string{"own.js"}, Links: []Link{{"Near", "rules/", true}, {"Far", "/ui/", false}}}
	for path, root := range map[string]string{"/": "./", "/a": "./", "/a/": "../", "/a/b%2Fc": "../", "/a/b/c": "../../"} {
		body := render(path, view).Body.String()
		assert.Contains(t, body, `src="`+root+`assets/own.js"`, path)
		assert.Contains(t, body, `href="`+root+`rules/" aria-current="page"`, path)
		assert.Contains(t, body, `href="/ui/">Far`, path)
	}
}

func TestAFaultLeavesNoHalfPage(t *testing.T) {
	w := render("/", View{Template: "faulty", Data: 1})
	assert.Equal(t, http.StatusInternalServerError, w.Code)
	assert.NotContains(t, w.Body.String(), "half")
}

func TestAssets(t *testing.T) {
	get := func(name, etag string) *httptest.ResponseRecorder {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/assets/"+name, nil)
		r.Header.Set("If-None-Match", etag)
		site.ServeAsset(w, r)
		return w
	}
	for name, contentType := range map[string]string{"own.js": "text/javascript", "base.css": "text/css", "icon.svg": "image/svg+xml"} {
		w := get(name, "")
		assert.Equal(t, http.StatusOK, w.Code)
		assert.Contains(t, w.Header().Get("Content-Type"), contentType)
		assert.Equal(t, http.StatusNotModified, get(name, w.Header().Get("ETag")).Code)
	}
	assert.Equal(t, http.StatusNotFound, get("../layout.html", "").Code)
}
