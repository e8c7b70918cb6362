package plugins

import _ "github.com/nekton/nekton/outputs/ably" // Ably
