package demo

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

func init() {
	scenarios = append(scenarios, scenario{
		name:     "rules",
		summary:  "Lucene queries pick orders, and templates reshape them",
		pipeline: "rules_to_kafka.yaml",
		prepare:  prepareRules,
	})
}

// prepareRules adds the rules to the report, with a path at which --keep lets you edit them.
func prepareRules(s *sandbox) ([]sample, error) {
	path, err := filepath.Abs("resources/rules/orders.json")
	if err != nil {
		return nil, err
	}
	records := s.report
	s.report = func(ctx context.Context, out io.Writer) error {
		if err := records(ctx, out); err != nil {
			return err
		}
		rules, err := os.ReadFile(path)
		heading(out, "The rules, which reload if you edit them under --keep: "+path)
		fmt.Fprintf(out, "%s", rules)
		return err
	}
	return loadSamples("rules_orders.tsv")
}
