package plugins

import _ "github.com/nekton/nekton/processors/connect" // Kafka Connect's stock transforms
