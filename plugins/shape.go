package plugins

import _ "github.com/nekton/nekton/processors/shape" // flatten, explode, json_chunks, lowercase_keys, obfuscate
