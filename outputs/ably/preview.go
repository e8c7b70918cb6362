package ably

import (
	"context"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/record"
)

const (
	metaChannel = record.OwnPrefix + "ably_channel"
	metaName    = record.OwnPrefix + "ably_name"
)

func init() {
	plugin.RegisterPure("ably_preview", previewSpec(), newPreview)
}

func previewSpec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Categories("Utility").
		Summary("Shows the channel and name that the `ably` output would give a record, for unit tests.").
		Description(`Sets the metadata `+"`"+metaChannel+"` and `"+metaName+"`"+`, and publishes nothing. The payload stays as it is, a tombstone's too. A record fails if the output could not map it, or if its value does not match `+"`value_format`"+`.`).
		Fields(mapperFields()...).
		Example("Sharing the output's template", "A YAML anchor keeps the two the same. A test names the resource with `target_processors: preview`.", `
output:
  ably:
    key: ${ABLY_API_KEY}
    channel: &channel "chat-#{value.teamId}"

processor_resources:
  - label: preview
    ably_preview:
      channel: *channel
`)
}

func newPreview(c plugin.Config) plugin.InPlace {
	m := readMapper(c)
	return func(_ context.Context, rec *record.Record) error {
		mapped, err := m.message(rec)
		if err != nil {
			return err
		}
		rec.SetMeta(record.Meta{Name: metaChannel, Value: mapped.channel})
		rec.SetMeta(record.Meta{Name: metaName, Value: mapped.name})
		return nil
	}
}
