package plugins

import _ "github.com/nekton/nekton/processors/schema" // typed records
