package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/cmd/nekton/internal/cliargs"
	"github.com/nekton/nekton/cmd/nekton/internal/routes"
	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/pipeline/checks"
	"github.com/nekton/nekton/internal/plugin"
)

var (
	errRefused = errors.New("the pipeline checks refuse this configuration")
	// errUnreadable stops "lint" too, which goes on after errRefused.
	errUnreadable = errors.New("the pipeline checks cannot load this configuration")
)

// preflight loads and checks files before one of Benthos's commands reads them.
type preflight struct {
	loader *pipeline.Loader

	// Set by check, which the hidden "studio pull" does not call.
	command *cli.Context
	files   *files
	report  *checks.Report
	secrets map[string]string // those of --secrets-dir, as Benthos must be given them
}

func (p *preflight) check(c *cli.Context) (err error) {
	if err := p.loader.AddTemplates(cliargs.Templates(c)); err != nil {
		return err
	}
	p.command, p.files = c, loadFiles(c)
	p.report = checks.Run(p.files.pipelines, p.files.resources, true)
	stderr := p.loader.Redacting(os.Stderr)
	for _, finding := range p.report.Findings {
		fmt.Fprintln(stderr, finding)
	}
	for _, failure := range p.files.failures {
		fmt.Fprintln(stderr, failure)
	}
	if p.files.mayLeak {
		return errUnreadable
	}
	if p.secrets, err = p.loader.Spell(p.files.all()); err != nil {
		return err
	}
	if c.Command.Name == "test" { // it reads only the environment
		for name, value := range p.secrets {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	if p.report.Refused() || len(p.files.failures) > 0 {
		return errRefused
	}
	return err
}

// lookUp gives Benthos a variable's value.
func (p *preflight) lookUp(_ context.Context, name string) (string, bool) {
	if value, isSet := os.LookupEnv(name); isSet {
		return value, true
	}
	secrets := p.secrets
	if p.loader.SecretsDir != "" && p.watching() { // the secret, or the quotes around it, may have changed
		var err error
		if secrets, err = p.loader.Spell(loadFiles(p.command).all()); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
	}
	value, isSet := secrets[name]
	return value, isSet
}

func (p *preflight) watching() bool { return p.command != nil && cliargs.Switch(p.command, "watcher") }

// start tells the components what was checked, and guards the routes that Benthos is about to serve.
func (p *preflight) start(config *service.ParsedConfig) {
	res := config.Resources()
	streams := plugin.StreamsOf(res)
	if p.command == nil {
		routes.Wrap(res, routes.Ready(streams))
		return
	}
	api := routes.NewAPI(res, p.loader, p.files.resources, p.watching())
	if p.watching() {
		res.Logger().Warn("--watcher reloads files without the pipeline checks; run nekton lint on each change first")
	} else {
		for id, file := range p.files.streams {
			api.Started(id, file, p.report.Checked[file])
			if direct, known := p.report.Direct[file]; known {
				res.Logger().Debugf("%s: %v", file.Path, direct)
			}
		}
	}
	if p.startsPipelines() {
		if warning := routes.OpenAPIWarning(config); warning != "" {
			res.Logger().Warn(warning)
		}
	}
	routes.HideDebugConfig(res, p.loader)
	routes.Wrap(res, routes.Ready(streams), api.Guard, routes.Redact(p.loader))
	for _, file := range p.files.pipelines {
		file.BuildSharedOutputs(res)
	}
}

// startsPipelines reports whether the HTTP server takes configs.
func (p *preflight) startsPipelines() bool {
	found := p.command.Command.Name == "streams" && !p.command.Bool("no-api")
	for _, file := range p.files.all() {
		pipeline.Walk(file.Components, func(c *pipeline.Component) { found = found || c.Name == "dynamic" })
	}
	return found
}
