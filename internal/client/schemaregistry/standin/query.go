package standin

import (
	"encoding/json"
	"net/http"
	"slices"
)

func schemaTypes(*http.Request) ([]string, *refusal) {
	return []string{"JSON", "PROTOBUF", "AVRO"}, nil
}

// lookUp finds the posted schema among a subject's versions.
func (s *Server) lookUp(r *http.Request) (entry, *refusal) {
	subject, posted, refused := s.readQuery(r)
	if refused != nil {
		return entry{}, refused
	}
	i := slices.IndexFunc(s.subjects[subject], func(id int) bool { return s.schemas[id-1].Text == posted.Text })
	if i < 0 {
		return entry{}, &refusal{40403, "Schema not found"}
	}
	return s.version(subject, i+1)
}

type verdict struct {
	Compatible bool     `json:"is_compatible"`
	Messages   []string `json:"messages,omitempty"`
}

// compatibility says whether the posted schema could follow a subject's latest.
func (s *Server) compatibility(r *http.Request) (verdict, *refusal) {
	subject, posted, refused := s.readQuery(r)
	if refused == nil {
		refused = s.check(subject, posted)
	}
	if refused != nil && refused.Code == http.StatusConflict {
		return verdict{Messages: []string{refused.Message}}, nil
	}
	return verdict{Compatible: true}, refused
}

func (s *Server) readQuery(r *http.Request) (subject string, posted Schema, refused *refusal) {
	subject = r.PathValue("subject")
	switch {
	case json.NewDecoder(r.Body).Decode(&posted) != nil:
		refused = &refusal{400, "The body is not JSON"}
	case s.subjects[subject] == nil:
		refused = &refusal{40401, "Subject not found"}
	}
	return subject, posted, refused
}
