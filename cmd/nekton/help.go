package main

import (
	"cmp"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/nekton/nekton/cmd/nekton/internal/cliargs"
)

const (
	summary  = "Deliver Kafka change streams without a Kafka Connect cluster"
	overview = `nekton reads Kafka, reshapes each record, and writes to SQL, Celonis EMS, HBase, Ably or Kafka,
at least once and in order. A pipeline is a YAML file. nekton is built on Benthos,
whose own components work too.

  nekton demo
  nekton worker connect-distributed.properties
  nekton convert connector.json --brokers localhost:9092 > pipeline.yaml
  nekton check pipeline.yaml
  nekton run pipeline.yaml`
)

// commandHelp replaces the help of Benthos's commands where it is vague, leaves out
// the pipeline checks or names components that nekton lacks. An empty text is kept.
var commandHelp = map[string]struct{ usage, description string }{
	"nekton run": {"Run a pipeline", `Checks the pipeline as lint does, and runs it until its input ends, it fails, or it is stopped.
SIGTERM or Ctrl+C stops it after committing what has been written.

  nekton run pipeline.yaml
  nekton run --set input.kafka.consumer_group=trial pipeline.yaml
  nekton run -r "resources/*.yaml" pipeline.yaml`},
	"nekton lint": {"Find mistakes in pipelines, and ways in which they could lose, reorder or leak records", `Connects to nothing. The exit status is 1 for an error or a refusal, and 0 for a warning.
A path that ends in /... stands for every YAML file below that folder.

  nekton lint pipeline.yaml
  nekton lint --skip-env-var-check config/...`},
	"nekton create": {"Print a new pipeline with the components that you name", `The argument is INPUTS/PROCESSORS/OUTPUTS, each a list with commas. "nekton list" has the names.

  nekton create kafka/qlik_extract_new_record_state,flatten/ems
  nekton create kafka//kafka`},
	"nekton list": {"List the inputs, processors, outputs and other components", `Name some types of component to see only those.

  nekton list
  nekton list --format json inputs outputs`},
	"nekton streams":  {usage: "Run several pipelines in one process, with an HTTP API to change them"},
	"nekton echo":     {usage: "Print a pipeline with its variables and defaults filled in"},
	"nekton test":     {usage: "Run the unit tests of pipelines"},
	"nekton template": {usage: "Lint Benthos's component templates"},
	"nekton blobl":    {usage: "Run a Bloblang mapping on documents from standard input"},
}

// installHelp swaps the texts just before they are printed, since Benthos has no
// option to set them and does not expose its cli.App.
func installHelp() {
	printHelp := cli.HelpPrinter
	cli.HelpPrinter = func(w io.Writer, template string, subject any) {
		switch subject := subject.(type) {
		case *cli.App:
			subject.Usage, subject.Description = summary, overview
			for _, command := range subject.Commands {
				describe(command)
			}
		case *cli.Command:
			describe(subject)
		}
		printHelp(w, template, subject)
	}
}

func describe(command *cli.Command) {
	if slices.Contains([]string{"nekton run", "nekton streams", "nekton lint", "nekton echo", "nekton test"}, command.HelpName) {
		command.Flags = append(command.Flags, cliargs.SecretsDirFlag())
	}
	help := commandHelp[command.HelpName]
	command.Usage, command.Description = cmp.Or(help.usage, command.Usage), cmp.Or(help.description, command.Description)
}
