// Package protobuf turns Protobuf messages into nekton's JSON payloads, given
// the text of their .proto files.
package protobuf

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/nekton/nekton/internal/jsondoc"
	"github.com/nekton/nekton/internal/schema"
)

// MaxDepth keeps the result within JSON's limit, as a message may add an array too.
const MaxDepth = jsondoc.MaxDepth / 2

// builtin has the imports that a registry supplies without a reference, other
// than google/protobuf.
//
//go:embed builtin
var builtin embed.FS

// File is a compiled .proto file, safe for concurrent use.
type File struct {
	descriptor protoreflect.FileDescriptor
	types      *types
	// fromText is false for a serialized descriptor.
	fromText bool
}

// Parse compiles a file. Imports holds other files' text by path.
func Parse(text string, imports map[string]string) (*File, error) {
	return ParseFor(schema.Model{}, text, imports)
}

// ParseFor is Parse for a File that decodes to the types of a model.
func ParseFor(model schema.Model, text string, imports map[string]string) (*File, error) {
	const self = "(schema)"
	s := &sources{texts: map[string]string{self: text}, mapEntries: map[protoreflect.FullName]bool{}}
	maps.Copy(s.texts, imports)
	files, err := (&protocompile.Compiler{Resolver: s}).Compile(context.Background(), self)
	s.mu.Lock() // after an error, the compiler may still be reading an import
	defer s.mu.Unlock()
	switch {
	case err != nil && len(s.skipped) > 0:
		return nil, fmt.Errorf("invalid Protobuf schema: %w; import %q is not among the schema's references", err, s.skipped[0])
	case err != nil:
		return nil, fmt.Errorf("invalid Protobuf schema: %w", err)
	}
	_, isSerialized := serialized(text)
	f := &File{files[0], &types{model, map[protoreflect.FullName]*schema.Schema{}, s.mapEntries}, !isSerialized}
	f.types.addAll(f.descriptor.Messages())
	return f, nil
}

// Decode returns data as JSON. Indexes lead to its message type: the first among
// the file's messages, and each of the others among those nested in the last.
func (f *File) Decode(indexes []int, data []byte) ([]byte, *schema.Schema, error) {
	return f.DecodeFrom(f, indexes, data)
}

// DecodeFrom is Decode for data whose indexes are those of another version of the file.
func (f *File) DecodeFrom(writer *File, indexes []int, data []byte) ([]byte, *schema.Schema, error) {
	var written, descriptor protoreflect.MessageDescriptor
	writtenIn, readIn := writer.descriptor.Messages(), f.descriptor.Messages()
	for _, i := range indexes {
		if written = writer.nth(writtenIn, i); written == nil {
			break
		}
		if descriptor = readIn.ByName(written.Name()); descriptor == nil {
			return nil, nil, fmt.Errorf("the schema has no message %s", written.FullName())
		}
		writtenIn, readIn = written.Messages(), descriptor.Messages()
	}
	if written == nil {
		return nil, nil, errors.New("the message indexes lead to no message type of the schema")
	}

	message := dynamicpb.NewMessage(descriptor)
	if err := unmarshal(data, message); err != nil {
		if strings.Contains(err.Error(), "recursion depth") {
			return nil, nil, fmt.Errorf("the message is nested deeper than the limit of %d levels", MaxDepth)
		}
		return nil, nil, fmt.Errorf("the data is cut off or is not of type %s: %w", descriptor.FullName(), err)
	}
	doc, err := f.types.appendMessage(make([]byte, 0, 3*len(data)), message)
	return doc, f.types.byName[descriptor.FullName()], err
}

// unmarshal turns a panic of the library into an error, so that on_error applies. It panics on a
// map entry whose key comes again with another wire type.
func unmarshal(data []byte, message proto.Message) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("a field is malformed")
		}
	}()
	return proto.UnmarshalOptions{RecursionLimit: MaxDepth, DiscardUnknown: true}.Unmarshal(data, message)
}

// nth counts the messages that were registered. In a text, a map field adds none.
func (f *File) nth(messages protoreflect.MessageDescriptors, n int) protoreflect.MessageDescriptor {
	for i := range messages.Len() {
		if m := messages.Get(i); !f.fromText || !m.IsMapEntry() {
			if n--; n == -1 {
				return m
			}
		}
	}
	return nil
}
