package plugins

import _ "github.com/nekton/nekton/outputs/ems" // the ems output
