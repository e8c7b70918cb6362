package standin

import (
	"encoding/binary"
	"slices"

	"github.com/hamba/avro/v2"
)

// Schema is a schema as the API has it.
type Schema struct {
	Text       string      `json:"schema,omitempty"`
	Type       string      `json:"schemaType,omitempty"` // PROTOBUF, JSON, or empty for Avro
	References []Reference `json:"references,omitempty"`
}

// Reference names a version of another subject.
type Reference struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

// Frame puts the wire format's header before a body.
func Frame(id int, body []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), body...)
}

// Register adds a version to a subject, as a producer would, and returns its id.
func (s *Server) Register(subject string, schema Schema) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, refused := s.register(subject, schema)
	if refused != nil {
		return 0, refused
	}
	return id, nil
}

// Versions returns a subject's schemas, oldest first.
func (s *Server) Versions(subject string) (versions []Schema) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range s.subjects[subject] {
		versions = append(versions, s.schemas[id-1])
	}
	return versions
}

// ByID returns a schema, or the zero Schema.
func (s *Server) ByID(id int) Schema {
	s.mu.Lock()
	defer s.mu.Unlock()
	if id < 1 || id > len(s.schemas) {
		return Schema{}
	}
	return s.schemas[id-1]
}

func (s *Server) version(subject string, version int) (entry, *refusal) {
	ids := s.subjects[subject]
	switch {
	case ids == nil:
		return entry{}, &refusal{40401, "Subject not found"}
	case version < 1 || version > len(ids):
		return entry{}, &refusal{40402, "Version not found"}
	}
	id := ids[version-1]
	return entry{Subject: subject, Version: version, ID: id, Schema: s.schemas[id-1]}, nil
}

func (s *Server) register(subject string, schema Schema) (int, *refusal) {
	if schema.Type == "AVRO" {
		schema.Type = ""
	}
	id := 1 + slices.IndexFunc(s.schemas, func(known Schema) bool {
		return known.Text == schema.Text && known.Type == schema.Type && slices.Equal(known.References, schema.References)
	})
	if slices.Contains(s.subjects[subject], id) {
		return id, nil
	}
	if refused := s.check(subject, schema); refused != nil {
		return 0, refused
	}
	if id == 0 {
		s.schemas = append(s.schemas, schema)
		id = len(s.schemas)
	}
	s.subjects[subject] = append(s.subjects[subject], id)
	return id, nil
}

// check applies the default compatibility level, BACKWARD, to Avro.
func (s *Server) check(subject string, schema Schema) *refusal {
	for _, r := range schema.References {
		if _, refused := s.version(r.Subject, r.Version); refused != nil {
			return &refusal{42201, "Invalid schema: a reference is missing"}
		}
	}
	if schema.Type != "" {
		return nil
	}
	reader, err := s.parseAvro(schema, &avro.SchemaCache{})
	if err != nil {
		return &refusal{42201, "Invalid schema: " + err.Error()}
	}
	ids := s.subjects[subject]
	if len(ids) == 0 {
		return nil
	}
	writer, err := s.parseAvro(s.schemas[ids[len(ids)-1]-1], &avro.SchemaCache{})
	if err == nil {
		err = avro.NewSchemaCompatibility().Compatible(reader, writer)
	}
	if err != nil {
		return &refusal{409, "Incompatible with an earlier schema: " + err.Error()}
	}
	return nil
}

func (s *Server) parseAvro(schema Schema, names *avro.SchemaCache) (avro.Schema, error) {
	for _, r := range schema.References {
		target, _ := s.version(r.Subject, r.Version) // checked when it was registered
		if _, err := s.parseAvro(target.Schema, names); err != nil {
			return nil, err
		}
	}
	return avro.ParseWithCache(schema.Text, "", names)
}
