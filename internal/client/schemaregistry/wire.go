package schemaregistry

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/nekton/nekton/internal/format/protobuf"
	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// headerBytes is a zero and the schema's id.
const headerBytes = 5

// Record is the key or the value of a Kafka record.
type Record struct {
	// Topic is the one that the record was read from, if known.
	Topic string
	Data  []byte
	// IDHeader is the header that names the schema, or nil if Data starts with its id.
	IDHeader []byte
}

// schemaID is a number, which means something only in a subject's context, or a GUID.
type schemaID struct {
	number int
	guid   string
}

func (id schemaID) String() string {
	if id.guid != "" {
		return "schema GUID " + id.guid
	}
	return fmt.Sprintf("schema id %d", id.number)
}

// body is what follows a schema's id.
type body struct {
	data []byte
	// indexes is not nil if Protobuf's message indexes are in a header, and not in data.
	indexes []byte
}

func (r Record) split() (id schemaID, b body, err error) {
	const guidBytes = 1 + 16
	switch h := r.IDHeader; {
	case h == nil:
		id.number, b.data, err = splitHeader(r.Data)
	case len(r.Data) > jsondoc.MaxBytes:
		err = schema.ErrTooLarge
	case len(h) >= headerBytes && h[0] == 0:
		id.number, b = int(binary.BigEndian.Uint32(h[1:])), body{r.Data, h[headerBytes:]}
	case len(h) >= guidBytes && h[0] == 1:
		id.guid, b = fmt.Sprintf("%x-%x-%x-%x-%x", h[1:5], h[5:7], h[7:9], h[9:11], h[11:guidBytes]), body{r.Data, h[guidBytes:]}
	default:
		err = errors.New("the header with the schema's id holds neither 0 and a 4-byte id, nor 1 and a 16-byte GUID")
	}
	return id, b, err
}

// message returns the path to a Protobuf message's type, and the message.
func (b body) message() (indexes []int, data []byte, err error) {
	if b.indexes == nil {
		return splitIndexes(b.data)
	}
	indexes, _, err = splitIndexes(b.indexes)
	return indexes, b.data, err
}

func splitHeader(data []byte) (id int, body []byte, err error) {
	switch {
	case len(data) > jsondoc.MaxBytes:
		return 0, nil, fmt.Errorf("the record has %d bytes; the limit is %d MiB", len(data), jsondoc.MaxBytes>>20)
	case len(data) > 0 && data[0] != 0 && jsondoc.Validate(data) == nil:
		return 0, nil, errors.New("wrong magic byte: this looks like plain JSON, which needs no decoding, or format connect_json if it has a schema and a payload")
	case len(data) > 0 && data[0] != 0:
		return 0, nil, errors.New("wrong magic byte: a record in the registry's wire format starts with a zero")
	case len(data) < headerBytes:
		return 0, nil, fmt.Errorf("the record is cut off: it has %d bytes, and the registry's header alone takes %d", len(data), headerBytes)
	}
	return int(binary.BigEndian.Uint32(data[1:])), data[headerBytes:], nil
}

// splitIndexes reads the path to a Protobuf message's type. An empty one means [0].
func splitIndexes(data []byte) (indexes []int, body []byte, err error) {
	next := func() int {
		n, size := binary.Varint(data)
		if size <= 0 || n < 0 || n > jsondoc.MaxBytes {
			err = errors.New("the Protobuf message indexes are cut off or invalid")
			return 0
		}
		data = data[size:]
		return int(n)
	}
	count := next()
	if count > protobuf.MaxDepth {
		return nil, nil, fmt.Errorf("there are more Protobuf message indexes than the limit of %d", protobuf.MaxDepth)
	}
	indexes = make([]int, max(count, 1))
	for i := range count {
		indexes[i] = next()
	}
	return indexes, data, err
}
