package demo

import (
	"context"
	"io"
	"maps"

	"github.com/nekton/nekton/internal/client/ems/standin"
)

func init() {
	scenarios = append(scenarios, scenario{
		name:     "task",
		summary:  "The tables of a Qlik Replicate task become typed, keyed tables in a stand-in for EMS",
		pipeline: "qlik_task_to_ems.yaml",
		prepare:  prepareTask,
	})
}

// prepareTask has the task publish all its tables and their metadata to one topic.
func prepareTask(s *sandbox) ([]sample, error) {
	const authorization = "AppKey demo"
	server := standin.New(authorization)
	endpoint, stop, err := server.Listen()
	if err != nil {
		return nil, err
	}
	s.onClose(stop)
	maps.Copy(s.env, map[string]string{
		"SOURCE_TOPICS": sourceTopic, "METADATA_TOPIC": sourceTopic,
		"EMS_ENDPOINT": endpoint, "EMS_AUTHORIZATION": authorization, "COMMIT_INTERVAL": "200ms", "RETRY_INTERVAL": "100ms",
	})
	s.report = func(_ context.Context, out io.Writer) error {
		for _, table := range server.Tables() {
			heading(out, "The EMS table "+table)
			columns, rows := server.Table(table)
			if err := printEMSTable(out, columns, rows); err != nil {
				return err
			}
		}
		return nil
	}
	return loadSamples("qlik_task.tsv")
}
