package console

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/nekton/nekton/internal/convert"
	"github.com/nekton/nekton/internal/convert/configfile"
	"github.com/nekton/nekton/internal/plugin/status"
	"github.com/nekton/nekton/internal/worker"
	"github.com/nekton/nekton/internal/worker/guard"
	"github.com/nekton/nekton/internal/worker/ui/page"
)

type preview struct {
	Name     string
	Target   status.State
	Empty    bool
	Problem  string
	Refusals worker.Invalid
	Pipeline string
	Cautions []string
	NoEffect []convert.Finding
}

func (c *console) newConnector(w http.ResponseWriter, r *http.Request) {
	if !c.HasCluster() {
		c.refuse(w, r, http.StatusNotFound, "This worker runs only files", "To take connectors, start it with a properties file.")
		return
	}
	c.render(w, r, http.StatusOK, "New connector", page.View{Title: "New connector", Scripts: []string{"create.js"}, Template: "create", Data: preview{Empty: true}})
}

// readConfig takes any form that "nekton convert" reads.
func readConfig(r *http.Request) (config map[string]string, target status.State, err error) {
	if err := r.ParseForm(); err != nil {
		return nil, "", err
	}
	name := strings.TrimSpace(r.PostForm.Get("name"))
	file, err := configfile.Read([]byte(r.PostForm.Get("config")), configfile.Options{Name: name})
	config, target = file.Map(), cmp.Or(status.State(file.State), status.Running)
	switch config["name"] = cmp.Or(strings.TrimSpace(config["name"]), name); {
	case file.KafkaTransform:
		err = errors.New("these are kafka-transform's settings; make a pipeline of them with nekton convert")
	case name != "" && name != config["name"]:
		err = errors.New("the config has another name; change it there, or leave the name's field empty")
	case r.PostForm.Has("stopped"):
		target = status.Stopped
	}
	return config, target, err
}

func (c *console) preview(w http.ResponseWriter, r *http.Request) {
	config, target, err := readConfig(r)
	p := preview{Name: config["name"], Target: target, Empty: r.PostForm.Has("config") && strings.TrimSpace(r.PostForm.Get("config")) == ""}
	if err == nil {
		err = c.Validate(config)
	}
	if _, absent := c.Pipeline(p.Name); err == nil && absent == nil {
		err = worker.ErrExists
	}
	if refusals, ok := errors.AsType[worker.Invalid](err); ok {
		p.Refusals = refusals
	} else if err != nil {
		p.Problem = sentence(err.Error())
	} else {
		var report *convert.Report
		p.Pipeline, report = c.Preview(config)
		p.Cautions, p.NoEffect = report.Cautions(), report.NoEffect()
	}
	c.site.RenderPart(w, http.StatusOK, "preview", p)
}

// create answers with the way from its page to the new pipeline's.
func (c *console) create(w http.ResponseWriter, r *http.Request) {
	config, target, err := readConfig(r)
	if err == nil {
		err = c.Create(r.Context(), config, target)
	}
	if err != nil {
		guard.Refuse(w, http.StatusBadRequest, sentence(c.Loader.Redact(err.Error())))
		return
	}
	w.Header().Set("Location", "pipelines/"+url.PathEscape(config["name"]))
	w.WriteHeader(http.StatusCreated)
}
