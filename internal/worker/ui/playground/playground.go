// Package playground is the page on which people try rules on documents. It runs the code
// that pipelines run. It keeps nothing, and what it is sent can name no file, variable or server.
package playground

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/nekton/nekton/internal/worker/guard"
	"github.com/nekton/nekton/internal/worker/ui/page"
)

const (
	timeLimit = 3 * time.Second
	// The playground may share its process with pipelines, and must not take all their processors.
	mostAtOnce  = 2
	longestWait = 10 * time.Second
)

//go:embed templates assets example
var files embed.FS

// Options are the settings of a playground. The zero value is ready for use.
type Options struct {
	Links []page.Link
	// Start is what the page opens on, in place of the example.
	Start *Work
}

type playground struct {
	site  *page.Site
	view  page.View
	turns chan struct{}
}

// New returns the playground, with its page at "/". Mount it with http.StripPrefix, behind a guard.Guard.
func New(options Options) http.Handler {
	start := example()
	if options.Start != nil {
		start = *options.Start
	}
	p := &playground{
		site: page.New(files, functions),
		view: page.View{
			Title: "Rules playground", Links: options.Links, Styles: []string{"playground.css"}, Scripts: []string{"playground.js"},
			Template: "playground", Data: opening{start, start.fingerprint(), reference},
		},
		turns: make(chan struct{}, mostAtOnce),
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { p.site.Render(w, r, http.StatusOK, p.view) })
	mux.HandleFunc("GET /assets/{name}", p.site.ServeAsset)
	mux.HandleFunc("POST /results", p.withTrial(func(w http.ResponseWriter, t *trial) {
		p.site.RenderPart(w, http.StatusOK, "report", t)
	}))
	mux.HandleFunc("POST /unit-test", p.withTrial(download((*trial).unitTest)))
	mux.HandleFunc("POST /tested-rules", p.withTrial(download((*trial).testedRules)))
	return mux
}

// opening is what the page's template is given.
type opening struct {
	Work
	// Fingerprint keeps apart, in the browser's storage, the work that began from different files.
	Fingerprint string
	Reference   []section
}

// withTrial tries the work that a request holds, within the limits.
func (p *playground) withTrial(answer func(http.ResponseWriter, *trial)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, guard.LargestBody)
		err := r.ParseForm()
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			guard.RefuseLargeBody(w)
			return
		}
		if err != nil || !r.PostForm.Has("rules") {
			guard.Refuse(w, http.StatusBadRequest, "Send a URL-encoded form with the fields rules and documents.")
			return
		}
		select {
		case p.turns <- struct{}{}:
		case <-r.Context().Done():
			return
		case <-time.After(longestWait):
			guard.Refuse(w, http.StatusServiceUnavailable, "The playground is busy with other people's rules.")
			return
		}
		defer func() { <-p.turns }()
		// Without a deadline, a client that reads slowly would keep its turn. A wrapped writer may have none.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(longestWait))
		ctx, cancel := context.WithTimeout(r.Context(), timeLimit)
		defer cancel()
		answer(w, try(ctx, workOf(r.PostForm)))
	}
}

func download(write func(*trial) ([]byte, error)) func(http.ResponseWriter, *trial) {
	return func(w http.ResponseWriter, t *trial) {
		file, err := write(t)
		if err != nil {
			guard.Refuse(w, http.StatusUnprocessableEntity, fmt.Sprintf("There is nothing to download yet: %v.", err))
			return
		}
		w.Header().Set("Content-Type", "application/yaml")
		w.Header().Set("Content-Disposition", "attachment")
		_, _ = w.Write(file) // the client may have gone
	}
}
