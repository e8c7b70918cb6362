package wire

import (
	"encoding/binary"
	"errors"
	"io"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// RefusalID is the call id with which a server refuses a whole connection.
const RefusalID = math.MaxUint32

// ErrMalformed says that the peer sent something other than HBase's protocol.
var ErrMalformed = errors.New("the answer is not in HBase's protocol")

// Frame is a request or a response. One that reports an exception has no Body.
type Frame struct {
	Header, Body Message
	Cells        []byte
}

// Head encodes all of the frame but its Cells, which are large and so are written
// separately, without a copy.
func (f Frame) Head() []byte {
	head := make([]byte, 4, 4+len(f.Header)+len(f.Body)+2*binary.MaxVarintLen32)
	head = protowire.AppendBytes(head, f.Header)
	if f.Body != nil {
		head = protowire.AppendBytes(head, f.Body)
	}
	binary.BigEndian.PutUint32(head, uint32(len(head)-4+len(f.Cells)))
	return head
}

// ReadFrame reads a frame of at most limit bytes.
func ReadFrame(r io.Reader, limit int) (f Frame, err error) {
	data, err := ReadSized(r, limit)
	if err != nil {
		return f, err
	}
	var size int
	if f.Header, size = protowire.ConsumeBytes(data); size < 0 {
		return Frame{}, ErrMalformed
	}
	if data = data[size:]; len(data) == 0 {
		return f, nil
	}
	if f.Body, size = protowire.ConsumeBytes(data); size < 0 {
		return Frame{}, ErrMalformed
	}
	f.Cells = data[size:]
	return f, nil
}

// ReadSized reads a four-byte length of at most limit, and that many bytes.
func ReadSized(r io.Reader, limit int) ([]byte, error) {
	var prefix [4]byte
	if _, err := io.ReadFull(r, prefix[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(prefix[:])
	if int64(size) > int64(limit) {
		return nil, ErrMalformed
	}
	data := make([]byte, size)
	_, err := io.ReadFull(r, data)
	return data, err
}

// AppendSized appends what ReadSized reads.
func AppendSized(dst, data []byte) []byte {
	return append(binary.BigEndian.AppendUint32(dst, uint32(len(data))), data...)
}
