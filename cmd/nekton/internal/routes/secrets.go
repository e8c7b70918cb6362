package routes

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"
	"gopkg.in/yaml.v3"

	"github.com/nekton/nekton/internal/pipeline"
	"github.com/nekton/nekton/internal/pipeline/private"
)

// Redact keeps secrets out of the errors that Benthos's own routes report.
func Redact(loader *pipeline.Loader) Wrapper {
	return func(path, description string, handler http.HandlerFunc) http.HandlerFunc {
		isDynamic := strings.Contains(description, "configuration of dynamic")
		if !isReadyRoute(path, description) && !isAPIRoute(path, description) && !isDynamic {
			return handler // a user's http_server, whose records must not change
		}
		return func(w http.ResponseWriter, request *http.Request) {
			answer := answerOf(handler, request)
			body := answer.Body.String()
			if answer.Code != http.StatusOK || !isAPIRoute(path, description) { // a config is hidden field by field
				body = loader.Redact(body)
			}
			send(w, answer, []byte(body))
		}
	}
}

// HideDebugConfig hides the secrets that Benthos leaves in /debug/config: those in
// URLs, headers and templates. These routes are registered before Wrap can run.
func HideDebugConfig(res *service.Resources, loader *pipeline.Loader) {
	server := registrarOf(res).Interface().(registrar)
	for _, format := range []string{"json", "yaml"} {
		path := "/debug/config/" + format
		handler := private.Field(server, "handlers").Interface().(map[string]http.HandlerFunc)[path]
		if handler == nil {
			continue
		}
		description := "DEBUG: Returns the loaded config as " + strings.ToUpper(format) + "."
		server.RegisterEndpoint(path, description, func(w http.ResponseWriter, request *http.Request) {
			answer := answerOf(handler, request)
			file, err := loader.Parse(pipeline.Source{Path: path, Text: answer.Body.String(), Literal: true})
			var body []byte
			if err == nil && format == "json" {
				body, err = asJSON(loader.Hidden(file))
			} else if err == nil {
				body, err = yaml.Marshal(loader.Hidden(file))
			}
			if err != nil {
				cannotHide(w, err)
				return
			}
			send(w, answer, body)
		})
	}
}

func asJSON(node *yaml.Node) ([]byte, error) {
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

func cannotHide(w http.ResponseWriter, err error) {
	http.Error(w, fmt.Sprintf("Error: the config is not shown, since its secrets cannot be found: %v", err), http.StatusInternalServerError)
}

// OpenAPIWarning is empty unless other machines can use the server without a password.
func OpenAPIWarning(config *service.ParsedConfig) string {
	// Benthos has filled in the defaults, so no field is missing.
	enabled, _ := config.FieldBool("http", "enabled")
	guarded, _ := config.FieldBool("http", "basic_auth", "enabled")
	address, _ := config.FieldString("http", "address")
	host, _, _ := net.SplitHostPort(address)
	ip, _ := netip.ParseAddr(host)
	if !enabled || guarded || ip.IsLoopback() || strings.EqualFold(host, "localhost") {
		return ""
	}
	return fmt.Sprintf("the API on %s has no authentication, so anyone who reaches it can start a pipeline, run commands and read secrets; "+
		"set http.basic_auth, listen on 127.0.0.1, or give streams --no-api", address)
}
