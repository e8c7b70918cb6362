package plugins

import _ "github.com/nekton/nekton/processors/cdc" // cdc_normalize
