package schemaregistry

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/nekton/nekton/internal/fault"
	"github.com/nekton/nekton/internal/hotcache"
	"github.com/nekton/nekton/internal/schema"
)

// idCacheSize allows for many topics that share their schemas.
const idCacheSize = 64 * cacheSize

// Reading says how a Decoder reads.
type Reading struct {
	Model schema.Model
	// ReplaceNull gives a null field its default.
	ReplaceNull bool
	// Part is key or value. It ends the name of a topic's subject.
	Part string
	// Latest reads with the latest version of the topic's subject.
	Latest bool
}

// Decoder reads records of any schema. It is safe for concurrent use.
type Decoder struct {
	client *Client
	Reading
	byID *hotcache.Cache[scopedID, *plan]
	// byText gives topics that share a schema the same types, so that what later steps
	// derive from those is shared too.
	byText *hotcache.Cache[string, *plan]
	latest *lru.Cache[string, latestPlan] // by topic
}

type scopedID struct {
	schemaID
	topic string
}

type latestPlan struct {
	*plan
	expires time.Time
}

// NewDecoder returns a Decoder of values. With replaceNull, a null field takes its default.
func NewDecoder(client *Client, replaceNull bool) *Decoder {
	return Reading{ReplaceNull: replaceNull, Part: "value"}.NewDecoder(client)
}

// NewDecoder returns a Decoder that reads this way.
func (r Reading) NewDecoder(client *Client) *Decoder {
	latest, _ := lru.New[string, latestPlan](idCacheSize) // fails only for a size below 1
	return &Decoder{client, r, hotcache.New[scopedID, *plan](idCacheSize), hotcache.New[string, *plan](cacheSize), latest}
}

// Decode is DecodeRecord for data that starts with its id, from no topic.
func (d *Decoder) Decode(ctx context.Context, data []byte) ([]byte, *schema.Schema, error) {
	return d.DecodeRecord(ctx, Record{Data: data})
}

// DecodeRecord returns a record as JSON, with its type.
func (d *Decoder) DecodeRecord(ctx context.Context, r Record) ([]byte, *schema.Schema, error) {
	id, b, err := r.split()
	if err != nil {
		return nil, nil, err
	}
	key := scopedID{id, r.Topic}
	writer, err := once(ctx, d.client,
		func() (*plan, bool) { return d.byID.Get(key) },
		func() (*plan, error) { return d.fetchByID(ctx, key) })
	reader := writer
	if err == nil && d.Latest {
		reader, err = d.latestOf(ctx, r.Topic)
	}
	if err != nil {
		return nil, nil, err
	}
	doc, s, err := reader.decode(writer, b, d.Reading)
	switch {
	case err == nil:
		return doc, s, nil
	case reader != writer:
		return nil, nil, fmt.Errorf("%v, read with the latest version of subject %q: %w", id, d.subject(r.Topic), err)
	}
	return nil, nil, fmt.Errorf("%v: %w", id, err)
}

func (d *Decoder) subject(topic string) string { return topic + "-" + d.Part }

// fetchByID does not remember an unknown id, which a lagging replica may yet learn.
func (d *Decoder) fetchByID(ctx context.Context, id scopedID) (*plan, error) {
	if id.number > math.MaxInt32 { // a registry would answer as if the URL were wrong
		return nil, fault.Bad(fmt.Errorf("%v: it is past any registry's range", id))
	}
	path, request := fmt.Sprint("/schemas/ids/", id.number), ctx
	if id.guid != "" {
		path = "/schemas/guids/" + id.guid
	} else if id.topic != "" { // the registry finds the id's context by the subject
		request = sr.WithParams(ctx, sr.Subject(d.subject(id.topic)))
	}
	var s registered
	if err := d.client.api.Do(request, http.MethodGet, path, nil, &s); err != nil {
		return nil, classify(id.String(), err)
	}
	p, err := d.planFor(ctx, s)
	if err != nil {
		return nil, fmt.Errorf("%v: %w", id, err)
	}
	return d.byID.Add(id, p), nil
}

func (d *Decoder) latestOf(ctx context.Context, topic string) (*plan, error) {
	var known latestPlan
	return once(ctx, d.client, func() (*plan, bool) {
		known, _ = d.latest.Get(topic)
		return known.plan, time.Now().Before(known.expires)
	}, func() (*plan, error) {
		p, err := d.fetchLatest(ctx, topic)
		if known.plan != nil && fault.KindOf(err) == fault.KindTransient {
			p, err = known.plan, nil // an outage need not stop the stream
		}
		if err == nil {
			d.latest.Add(topic, latestPlan{p, time.Now().Add(latestLifetime)})
		}
		return p, err
	})
}

// fetchLatest never blames the record, since the fault would be in every one.
func (d *Decoder) fetchLatest(ctx context.Context, topic string) (p *plan, err error) {
	if topic == "" {
		return nil, fault.Fatal(errors.New("use_latest_version needs a kafka_topic to name the subject after"))
	}
	what := fmt.Sprintf("the latest version of subject %q", d.subject(topic))
	var s registered
	if err = d.client.api.Do(ctx, http.MethodGet, "/subjects/"+url.PathEscape(d.subject(topic))+"/versions/latest", nil, &s); err != nil {
		err = classify(what, err)
	} else if p, err = d.planFor(ctx, s); err != nil {
		err = fmt.Errorf("%s: %w", what, err)
	} else if p.err != nil {
		err = fmt.Errorf("%s: %w", what, p.err)
	}
	if err != nil && fault.KindOf(err) != fault.KindTransient {
		err = fault.Fatal(err)
	}
	return p, err
}

func (d *Decoder) planFor(ctx context.Context, s registered) (*plan, error) {
	if s.Text == "" {
		return nil, fault.Fatal(errors.New("the answer holds no schema; check registry.url"))
	}
	if err := s.checkRules(d.Reading); err != nil {
		return nil, fault.Fatal(err)
	}
	references, err := d.client.references(ctx, sr.Schema{References: s.References}, s.Subject)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("%v %q %q", s.Type, s.Text, references)
	if p, ok := d.byText.Get(key); ok {
		return p, nil
	}
	return d.byText.Add(key, compile(d.Model, s, references)), nil
}
