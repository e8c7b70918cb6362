version: "2"

run:
  build-tags: [integration]
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        components:
          files: ["**/processors/**", "**/outputs/**", "!$test"]
          deny:
            - pkg: github.com/nekton/nekton/plugins
              desc: imports point from plugins to components
            - pkg: github.com/nekton/nekton/processors
              desc: components share code through internal
            - pkg: github.com/nekton/nekton/outputs
              desc: components share code through internal
    forbidigo:
      forbid:
        - pattern: ^service\.(Must)?Register(Batch)?(Processor|Output)$
          msg: register through internal/plugin, which upholds the record contract
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: ^internal/plugin/|_test\.go$
        linters: [forbidigo]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/nekton/nekton]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
