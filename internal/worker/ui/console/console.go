// Package console is the worker's pages for operators. They are rendered here, and a script
// fetches their parts again to keep them current. Buttons call the worker's REST API.
package console

import (
	"embed"
	"net/http"

	"github.com/nekton/nekton/internal/worker"
	"github.com/nekton/nekton/internal/worker/guard"
	"github.com/nekton/nekton/internal/worker/ui/page"
	"github.com/nekton/nekton/internal/worker/ui/playground"
)

//go:embed templates assets
var files embed.FS

type console struct {
	*worker.Worker
	site *page.Site
	// taps has room for each viewer of live records, and is nil if those are not allowed.
	taps chan struct{}
}

// New returns the console, with its first page at "/". Mount it beside the API at /ui, behind a guard.Guard.
func New(w *worker.Worker, liveRecords bool) http.Handler {
	c := &console{Worker: w, site: page.New(files, functions)}
	if liveRecords {
		c.taps = make(chan struct{}, mostTaps)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /assets/{name}", c.site.ServeAsset)
	mux.Handle("/rules/", http.StripPrefix("/rules", playground.New(playground.Options{Links: c.links("../", "Rules")})))
	mux.HandleFunc("GET /rules", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "rules/") // the mux's own would lack the prefix
		w.WriteHeader(http.StatusTemporaryRedirect)
	})
	for pattern, handle := range map[string]http.HandlerFunc{
		"GET /{$}":                         c.list,
		"GET /pipelines/{name}":            c.detail,
		"GET /pipelines/{name}/partitions": c.partitions,
		"POST /pipelines/{name}/records":   c.records,
		"GET /new":                         c.newConnector,
		"POST /new/preview":                c.preview,
		"POST /new":                        c.create,
	} {
		mux.HandleFunc(pattern, c.whenReady(handle))
	}
	return mux
}

func (c *console) links(root, current string) (links []page.Link) {
	for _, link := range []page.Link{{Label: "Pipelines"}, {Label: "New connector", URL: "new"}, {Label: "Rules", URL: "rules/"}} {
		if link.URL != "new" || c.HasCluster() {
			links = append(links, page.Link{Label: link.Label, URL: root + link.URL, Current: link.Label == current})
		}
	}
	return links
}

// isRefresh reports whether a script asks, for the changing part of its page.
func isRefresh(r *http.Request) bool { return r.URL.Query().Has("part") }

// render answers with a page, or with only the template that is named like it with "-part".
func (c *console) render(w http.ResponseWriter, r *http.Request, status int, section string, view page.View) {
	if isRefresh(r) {
		c.site.RenderPart(w, status, view.Template+"-part", view.Data)
		return
	}
	view.Links, view.Styles = c.links("", section), []string{"console.css"}
	c.site.Render(w, r, status, view)
}

// notice is a page with nothing else to show.
type notice struct {
	Heading, Text, Root string
	// Passing is set if the page should load again by itself.
	Passing bool
}

func (c *console) refuse(w http.ResponseWriter, r *http.Request, status int, heading, text string) {
	if isRefresh(r) || r.Method != http.MethodGet {
		guard.Refuse(w, status, heading+". "+text)
		return
	}
	n := notice{heading, text, page.Root(r), status == http.StatusServiceUnavailable}
	if n.Passing {
		w.Header().Set("Refresh", "2")
	}
	c.render(w, r, status, "", page.View{Title: heading, Template: "notice", Data: n})
}

func (c *console) whenReady(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := c.Ready(); err != nil {
			c.refuse(w, r, http.StatusServiceUnavailable, "The worker is not ready", sentence(c.Loader.Redact(err.Error())))
			return
		}
		next(w, r)
	}
}

// outage returns why what is shown may be out of date, or nothing.
func (c *console) outage(r *http.Request) string {
	if err := c.CatchUp(r.Context()); err != nil {
		return c.Loader.Redact(err.Error())
	}
	return ""
}
