package schemaregistry

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/format/avro"
)

// Reach checks that a registry answers and takes the credentials.
func (c *Client) Reach(ctx context.Context) error {
	if _, err := c.api.SupportedTypes(ctx); err != nil {
		return classify("asking the registry for its schema types", err)
	}
	return nil
}

// DryRun is Encode without the registration. A schema that the subject does not
// have yet gets the id 0, if it is compatible with the latest version.
func (e *Encoder) DryRun(ctx context.Context, subject string, codec *avro.Codec, doc []byte) (data []byte, registered bool, err error) {
	if data, err = encode(codec, doc); err != nil {
		return nil, false, err
	}
	what, s := fmt.Sprintf("trying the schema under subject %q", subject), sr.Schema{Schema: codec.String()}
	known, err := e.client.api.LookupSchema(ctx, subject, s)
	if err == nil {
		return withID(data, known.ID), true, nil
	}
	if !isNotFound(err) {
		return nil, false, classify(what, err)
	}
	verdict, err := e.client.api.CheckCompatibility(sr.WithParams(ctx, sr.Verbose), subject, unspecified, s)
	switch {
	case isNotFound(err): // a new subject takes any schema
	case err != nil:
		return nil, false, classify(what, err)
	case !verdict.Is:
		return nil, false, fault.Bad(fmt.Errorf("%s: the registry would refuse it as incompatible: %.500s", what, strings.Join(verdict.Messages, "; ")))
	}
	return data, false, nil
}

func isNotFound(err error) bool {
	response, ok := errors.AsType[*sr.ResponseError](err)
	return ok && (response.ErrorCode == subjectNotFound || response.ErrorCode == versionNotFound || response.ErrorCode == schemaNotFound)
}
