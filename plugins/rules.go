package plugins

import _ "github.com/nekton/nekton/processors/rules" // rules_transform
