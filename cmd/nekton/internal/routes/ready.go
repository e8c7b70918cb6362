package routes

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/nekton/nekton/internal/plugin"
	"github.com/nekton/nekton/internal/plugin/status"
)

// Ready makes /ready, and each stream's /ID/ready, follow the pipeline's status.
func Ready(streams *plugin.Streams) Wrapper {
	streams.AnswerReady()
	return func(path, description string, handler http.HandlerFunc) http.HandlerFunc {
		if !isReadyRoute(path, description) {
			return handler
		}
		stream := strings.TrimSuffix(path, "/ready")
		return func(w http.ResponseWriter, request *http.Request) {
			answer, reports := answerOf(handler, request), streams.Reports()
			var one readiness
			if json.Unmarshal(answer.Body.Bytes(), &one) != nil {
				send(w, answer, allStreams(answer, reports))
				return
			}
			if report, ok := reports[strings.TrimPrefix(stream, "/")]; ok {
				if one.add(report); !report.Ready() {
					answer.Code = http.StatusServiceUnavailable
				}
			}
			body, _ := json.Marshal(one) // it holds only text
			send(w, answer, append(body, '\n'))
		}
	}
}

// isReadyRoute looks at the description too, since a user's http_server may have such a path.
func isReadyRoute(path, description string) bool {
	return strings.HasSuffix(path, "/ready") && strings.HasPrefix(description, "Returns 200 OK if")
}

// readiness is the answer for one pipeline: Benthos's, with State and Since added.
type readiness struct {
	State    status.State `json:"state,omitempty"`
	Since    time.Time    `json:"since,omitzero"`
	Error    string       `json:"error,omitempty"`
	Statuses []connection `json:"statuses"`
}

type connection struct {
	Label     string `json:"label"`
	Path      string `json:"path"`
	Connected bool   `json:"connected"`
	Error     string `json:"error,omitempty"`
}

func (r *readiness) add(report status.Report) {
	r.State, r.Since = report.State, report.Since.UTC().Truncate(time.Second)
	if !report.Ready() {
		r.Error = report.String()
	}
	if report.State != status.Waiting {
		return
	}
	held := connection{Label: report.Component.Label, Path: report.Component.Path, Error: report.Cause.Error()}
	if i := slices.IndexFunc(r.Statuses, func(c connection) bool { return c.Path == held.Path }); i >= 0 {
		r.Statuses[i].Connected, r.Statuses[i].Error = false, held.Error
	} else {
		r.Statuses = append(r.Statuses, held)
	}
}

// allStreams adds to Benthos's answer for all streams a line for each that is not ready.
func allStreams(answer *httptest.ResponseRecorder, reports map[string]status.Report) []byte {
	var names []string
	var causes []byte
	for _, name := range slices.Sorted(maps.Keys(reports)) {
		if name != "" && !reports[name].Ready() {
			names, causes = append(names, name), fmt.Appendf(causes, "%s: %v\n", name, reports[name])
		}
	}
	if answer.Code != http.StatusOK || names == nil {
		return append(answer.Body.Bytes(), causes...)
	}
	answer.Code = http.StatusServiceUnavailable
	return fmt.Appendf(nil, "streams %s are not connected\n%s", strings.Join(names, ", "), causes)
}
