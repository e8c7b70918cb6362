package plugins

import _ "github.com/nekton/nekton/outputs/hbase" // the hbase output
