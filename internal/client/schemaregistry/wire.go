package schemaregistry

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/nekton/nekton/internal/format/protobuf"
	"github.com/nekton/nekton/internal/jsondoc"
)

// headerBytes is a zero and the schema's id.
const headerBytes = 5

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
