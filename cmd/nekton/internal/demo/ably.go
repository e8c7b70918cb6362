package demo

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/nekton/nekton/internal/client/ably/standin"
)

func init() {
	scenarios = append(scenarios, scenario{
		name:     "ably",
		summary:  "Qlik change events reach one Ably channel for each customer",
		pipeline: "qlik_to_ably.yaml",
		prepare:  prepareAbly,
	})
}

func prepareAbly(s *sandbox) ([]sample, error) {
	server, err := standin.Start(standin.Options{Rates: standin.Rates{ChannelPublishes: 50, ChannelBytes: 1 << 20}})
	if err != nil {
		return nil, err
	}
	s.onClose(server.Close)
	s.env["ABLY_URL"], s.env["ABLY_API_KEY"] = server.URL, standin.Key
	s.report = func(_ context.Context, out io.Writer) error {
		printChannels(out, server.Messages())
		return nil
	}
	samples, err := loadSamples("qlik_orders.tsv")
	return append(samples, sample{
		note:  "unowned",
		key:   []byte("1005"),
		value: []byte(`{"data":{"id":1005,"customer":null,"status":"new","total":"5.00"},"headers":{"operation":"INSERT"}}`),
	}), err
}

func printChannels(out io.Writer, messages []standin.Message) {
	byChannel := func(a, b standin.Message) int { return strings.Compare(a.Channel, b.Channel) }
	channel := ""
	for _, m := range slices.SortedStableFunc(slices.Values(messages), byChannel) {
		if m.Channel != channel {
			channel = m.Channel
			fmt.Fprintf(out, "channel %s\n", printable([]byte(channel)))
		}
		fmt.Fprintf(out, "  %-8s %s  extras %s\n", printable([]byte(m.Name)), printable([]byte(m.Text())), printable(m.Extras))
	}
}
