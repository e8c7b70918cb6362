package rules

import (
	"context"
	"fmt"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/rules/ruleset"
)

// Load returns the settings and the rule file that a processor with this configuration
// would start on. It asks a server once. It is for "nekton rules".
func Load(ctx context.Context, parsed *service.ParsedConfig) (settings ruleset.Settings, file []byte, err error) {
	c := plugin.NewConfig(parsed)
	conf := readConfig(c)
	if c.Err() != nil || conf.origin == nil {
		return conf.settings, conf.inline, c.Err()
	}
	defer conf.origin.close()
	if file, _, err = conf.origin.fetch(ctx); err != nil {
		err = fmt.Errorf("loading rules from %s: %w", conf.origin, err)
	}
	return conf.settings, file, err
}
