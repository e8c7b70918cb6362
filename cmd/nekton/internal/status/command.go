// Package status is "nekton status", which shows how a worker's pipelines are.
package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"github.com/nekton/nekton/cmd/nekton/internal/cliargs"
	"github.com/nekton/nekton/cmd/nekton/internal/connectapi"
	"github.com/nekton/nekton/cmd/nekton/internal/display"
	"github.com/nekton/nekton/internal/worker"
	"github.com/nekton/nekton/internal/worker/api"
)

const defaultURL = "http://127.0.0.1:8083"

// Command is "nekton status".
func Command() *cli.Command {
	return &cli.Command{
		Name:      "status",
		Usage:     "Show the state, lag and cause of each of a worker's pipelines",
		ArgsUsage: "[URL]",
		Description: "Asks the worker at URL, by default " + defaultURL + ", which answers for its whole cluster. The exit status\n" +
			"is 1 if a pipeline has failed or is held up, or if the worker cannot reach Kafka.\n\n" + connectapi.Help,
		HideHelpCommand: true,
		Flags:           []cli.Flag{&cli.BoolFlag{Name: "json", Usage: "print JSON, as at /pipelines"}},
		Action:          cliargs.WithOperands(run),
	}
}

func run(c *cli.Context, args []string) error {
	if len(args) > 1 {
		return errors.New("name one worker's URL; see nekton status --help")
	}
	client, err := connectapi.New(append(args, defaultURL)[0])
	if err != nil {
		return err
	}
	return Show(c.Context, client, c.App.Writer, c.Bool("json"))
}

// ErrTrouble is wrapped if the worker has answered, and a pipeline needs a look.
var ErrTrouble = errors.New("in trouble")

// Show prints every pipeline.
func Show(ctx context.Context, client *connectapi.Client, out io.Writer, asJSON bool) error {
	all, err := connectapi.Get[[]worker.Pipeline](ctx, client, "/pipelines")
	if connectapi.Status(err) == http.StatusNotFound {
		return fmt.Errorf("%s is not a nekton worker", client)
	} else if err != nil {
		return err
	}
	unhealthy := client.Send(ctx, http.MethodGet, "/health", nil)
	if unhealthy == nil {
		fillInLag(ctx, client, all)
	} else {
		unhealthy = fmt.Errorf("this may be out of date, and lack the other workers: %w", unhealthy)
	}
	if asJSON {
		err = json.MarshalEncode(jsontext.NewEncoder(out, jsontext.WithIndent("  ")), all)
	} else {
		err = table(out, all)
	}
	troubled := 0
	for _, p := range all {
		if p.InTrouble {
			troubled++
		}
	}
	if troubled > 0 {
		err = errors.Join(err, fmt.Errorf("%d of %s %w", troubled, display.Count(len(all), "pipeline"), ErrTrouble))
	}
	return errors.Join(err, unhealthy)
}

// fillInLag asks for the lag that no worker follows, such as a stopped pipeline's.
func fillInLag(ctx context.Context, client *connectapi.Client, all []worker.Pipeline) {
	var asking errgroup.Group
	asking.SetLimit(16)
	for i, p := range all {
		if p.Lag == nil {
			asking.Go(func() error {
				detail, err := connectapi.Get[api.PipelineDetail](ctx, client, connectapi.Path("pipelines", p.Name)+"?expand=group")
				all[i].Lag = detail.Lag
				return err
			})
		}
	}
	_ = asking.Wait() // a lag that cannot be had shows as unknown
}

func table(out io.Writer, all []worker.Pipeline) error {
	if len(all) == 0 {
		_, err := fmt.Fprintln(out, "The worker has no pipelines.")
		return err
	}
	aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(aligned, "PIPELINE\tSTATE\tLAG\tCAUSE")
	for _, p := range all {
		lag := "-"
		if p.Lag != nil {
			lag = strconv.FormatInt(*p.Lag, 10)
		}
		if p.Cause == "" && p.Refused != "" {
			p.Cause = "its latest change is refused: " + p.Refused
		}
		fmt.Fprintf(aligned, "%s\t%s\t%s\t%s\n", display.Line(p.Name), display.Line(string(p.State)), lag, cmp.Or(display.Line(p.Cause), "-"))
	}
	return aligned.Flush()
}
