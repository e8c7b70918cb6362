package ably

import (
	"context"
	"fmt"
	"net/http"

	"github.com/redpanda-data/benthos/v4/public/service"

	httpclient "github.com/nekton/nekton/internal/client/http"
	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

func init() {
	plugin.RegisterOutputProbe("ably", func(c plugin.Config, res *service.Resources) (plugin.Reacher, error) {
		built, err := newOutput(c, res)
		if err != nil {
			return nil, err
		}
		return probe{built.(*output)}, nil
	})
}

type probe struct{ *output }

func (p probe) Preview(rec *record.Record) (string, error) {
	m, err := p.prepare(rec)
	switch {
	case err != nil:
		return "", err
	case m.name == "":
		return "channel " + m.channel, nil
	}
	return fmt.Sprintf("channel %s, name %s", m.channel, m.name), nil
}

func (p probe) Try(ctx context.Context, findings plugin.Findings) {
	if err := p.askTheTime(ctx); err != nil {
		findings.Failed(err)
	} else {
		findings.Passed("Ably answers")
	}
	findings.Unchecked("the key and the channels it may use, which only a publish would show")
}

// Reach takes a refusal for an answer too, since a gateway may let only publishes through.
func (p probe) Reach(ctx context.Context) error {
	if err := p.askTheTime(ctx); fault.KindOf(err) != fault.Untyped {
		return err
	}
	return nil
}

func (p probe) askTheTime(ctx context.Context) error {
	response, err := p.client.rest.Request(http.MethodGet, "/time").Pages(httpclient.HoldToLease(ctx))
	if err != nil {
		return transportError(err)
	}
	if fault.KindOfStatus(response.StatusCode()) == fault.KindTransient {
		return fault.Transient(fmt.Errorf("asked for the time, the server answered with status %d", response.StatusCode()))
	}
	var millis []int64
	if !response.Success() || !response.Next(ctx) || !isJSON(response) || response.Items(&millis) != nil || len(millis) != 1 {
		return fmt.Errorf("asked for the time, the server answered with status %d and not as Ably does; check url", response.StatusCode())
	}
	return nil
}
