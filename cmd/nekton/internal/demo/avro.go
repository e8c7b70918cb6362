package demo

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/nekton/nekton/internal/client/schemaregistry"
	"github.com/nekton/nekton/internal/client/schemaregistry/standin"
	"github.com/nekton/nekton/internal/format/avro"
	"github.com/nekton/nekton/resources"
)

func init() {
	scenarios = append(scenarios, scenario{
		name:     "avro",
		summary:  "Qlik change events in Avro become Avro rows with real dates",
		pipeline: "qlik_avro.yaml",
		prepare:  prepareAvro,
	})
}

func prepareAvro(s *sandbox) ([]sample, error) {
	server, err := standin.Start(standin.Options{})
	if err != nil {
		return nil, err
	}
	s.onClose(server.Close)
	client, err := schemaregistry.NewClient(schemaregistry.Settings{URLs: []string{server.URL}, Timeout: 10 * time.Second})
	if err != nil {
		return nil, err
	}
	s.env["SCHEMA_REGISTRY_URL"] = server.URL
	s.report = func(ctx context.Context, out io.Writer) error {
		for i, version := range server.Versions(sinkTopic + "-value") {
			fmt.Fprintf(out, "subject %s-value, version %d\n%s\n\n", sinkTopic, i+1, version.Text)
		}
		return printAvro(ctx, out, s, schemaregistry.NewDecoder(client, false))
	}
	return avroSamples(schemaregistry.NewEncoder(client))
}

// avroSamples does what Qlik Replicate would: it registers the events' schema and
// encodes them.
func avroSamples(encoder *schemaregistry.Encoder) ([]sample, error) {
	text, err := resources.Files.ReadFile("samples/qlik_orders.avsc")
	if err != nil {
		return nil, err
	}
	codec, err := avro.Parse(string(text))
	if err != nil {
		return nil, err
	}
	samples, err := loadSamples("qlik_orders_avro.tsv")
	for i := 0; i < len(samples) && err == nil; i++ {
		event := samples[i].value
		samples[i].value, err = encoder.Encode(context.Background(), sourceTopic+"-value", codec, event)
		samples[i].shown = asAvro(samples[i].value, event)
	}
	return samples, err
}

func printAvro(ctx context.Context, out io.Writer, s *sandbox, decoder *schemaregistry.Decoder) error {
	records, err := s.records(ctx, sinkTopic)
	if err != nil {
		return err
	}
	for _, r := range records {
		if r.Value == nil {
			continue
		}
		row, _, err := decoder.Decode(ctx, r.Value)
		if err != nil {
			return err
		}
		r.Value = []byte(asAvro(r.Value, row))
	}
	printRecords(out, records)
	return nil
}

func asAvro(data, doc []byte) string { return fmt.Sprintf("%d bytes of Avro: %s", len(data), doc) }
