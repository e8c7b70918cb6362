package schemaregistry

import (
	"context"
	"encoding/binary"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/format/avro"
	"github.com/nekton/nekton/internal/hotcache"
	"github.com/nekton/nekton/internal/schema"
)

const (
	// latestLifetime is how long a subject's latest version is trusted to be so.
	latestLifetime = 5 * time.Minute
	// unspecified stands for the latest version, and for an id left to the registry.
	unspecified = -1
)

// Encoder writes Avro records. It is safe for concurrent use.
type Encoder struct {
	client *Client
	ids    *hotcache.Cache[registration, int]
	latest *lru.Cache[string, version]
}

type registration struct {
	subject string
	codec   *avro.Codec
}

type version struct {
	id      int
	codec   *avro.Codec
	expires time.Time
}

// NewEncoder returns an Encoder.
func NewEncoder(client *Client) *Encoder {
	latest, _ := lru.New[string, version](cacheSize) // fails only for a size below 1
	return &Encoder{client: client, ids: hotcache.New[registration, int](cacheSize), latest: latest}
}

// Encode writes doc with codec, whose schema it registers under the subject, but
// only once doc is known to fit. If doc does not, the error has no kind.
func (e *Encoder) Encode(ctx context.Context, subject string, codec *avro.Codec, doc []byte) ([]byte, error) {
	data, err := encode(codec, doc)
	if err != nil {
		return nil, err
	}
	key := registration{subject, codec}
	id, err := once(ctx, e.client, func() (int, bool) { return e.ids.Get(key) }, func() (int, error) {
		id, err := e.client.api.RegisterSchema(ctx, subject, sr.Schema{Schema: codec.String()}, unspecified, unspecified)
		if err != nil {
			return 0, classify(fmt.Sprintf("registering under subject %q", subject), err)
		}
		return e.ids.Add(key, id), nil
	})
	if err != nil {
		return nil, err
	}
	return withID(data, id), nil
}

// EncodeLatest writes doc with the subject's latest version.
func (e *Encoder) EncodeLatest(ctx context.Context, subject string, doc []byte) ([]byte, error) {
	var known version
	latest, err := once(ctx, e.client, func() (version, bool) {
		known, _ = e.latest.Get(subject)
		return known, time.Now().Before(known.expires)
	}, func() (version, error) {
		latest, err := e.fetchLatest(ctx, subject)
		if known.codec != nil && fault.KindOf(err) == fault.KindTransient {
			latest, err = known, nil // an outage need not stop the stream
		}
		if err == nil {
			latest.expires = time.Now().Add(latestLifetime)
			e.latest.Add(subject, latest)
		}
		return latest, err
	})
	if err != nil {
		return nil, err
	}
	data, err := encode(latest.codec, doc)
	if err != nil {
		return nil, fmt.Errorf("schema id %d, the latest of subject %q: %w", latest.id, subject, err)
	}
	return withID(data, latest.id), nil
}

// fetchLatest never blames the record, since the fault would be in every one.
func (e *Encoder) fetchLatest(ctx context.Context, subject string) (latest version, err error) {
	what := fmt.Sprintf("the latest version of subject %q", subject)
	s, err := e.client.api.SchemaByVersion(ctx, subject, unspecified)
	var references []reference
	switch {
	case err != nil:
		err = classify(what, err)
	case s.Type != sr.TypeAvro:
		err = fmt.Errorf("%s is %s; only Avro can be written", what, s.Type)
	default:
		references, err = e.client.references(ctx, s.Schema, s.Subject)
	}
	if err == nil {
		latest.id = s.ID
		latest.codec, err = parseAvro(schema.Model{}, s.Schema.Schema, references)
	}
	if err != nil && fault.KindOf(err) != fault.KindTransient {
		err = fault.Fatal(err)
	}
	return latest, err
}

// encode leaves room for the header.
func encode(codec *avro.Codec, doc []byte) ([]byte, error) {
	data, err := exactly(func(dst []byte) ([]byte, error) { return codec.Encode(append(dst, make([]byte, headerBytes)...), doc) })
	if err == nil && codec.IsBytes() { // Confluent's serializers leave its length out
		_, size := binary.Varint(data[headerBytes:])
		data = append(data[:headerBytes], data[headerBytes+size:]...)
	}
	return data, err
}

func withID(data []byte, id int) []byte {
	binary.BigEndian.PutUint32(data[1:], uint32(id))
	return data
}
