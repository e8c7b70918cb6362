// Package protobuf turns Protobuf messages into nekton's JSON payloads, given
// the text of their .proto files.
package protobuf

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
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
	types      types
}

// Parse compiles a file. Imports holds other files' text by path.
func Parse(text string, imports map[string]string) (*File, error) {
	const self = "(schema)"
	open := func(path string) (io.ReadCloser, error) {
		source, ok := imports[path]
		if path == self {
			source, ok = text, true
		}
		if ok {
			return io.NopCloser(strings.NewReader(withMetaImport(source))), nil
		}
		if file, err := builtin.Open("builtin/" + path); err == nil {
			return file, nil
		}
		return nil, fmt.Errorf("import %q is not among the schema's references", path)
	}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{Accessor: open})}
	files, err := compiler.Compile(context.Background(), self)
	if err != nil {
		return nil, fmt.Errorf("invalid Protobuf schema: %w", err)
	}
	f := &File{descriptor: files[0], types: types{}}
	f.types.addAll(f.descriptor.Messages())
	return f, nil
}

// Decode returns data as JSON. Indexes lead to its message type: the first among
// the file's messages, and each of the others among those nested in the last.
func (f *File) Decode(indexes []int, data []byte) ([]byte, *schema.Schema, error) {
	var descriptor protoreflect.MessageDescriptor
	messages := f.descriptor.Messages()
	for _, i := range indexes {
		if i < 0 || i >= messages.Len() {
			descriptor = nil
			break
		}
		descriptor = messages.Get(i)
		messages = descriptor.Messages()
	}
	if descriptor == nil {
		return nil, nil, errors.New("the message indexes lead to no message type of the schema")
	}

	message := dynamicpb.NewMessage(descriptor)
	if err := (proto.UnmarshalOptions{RecursionLimit: MaxDepth, DiscardUnknown: true}).Unmarshal(data, message); err != nil {
		if strings.Contains(err.Error(), "recursion depth") {
			return nil, nil, fmt.Errorf("the message is nested deeper than the limit of %d levels", MaxDepth)
		}
		return nil, nil, fmt.Errorf("the data is cut off or is not of type %s: %w", descriptor.FullName(), err)
	}
	doc, err := appendMessage(make([]byte, 0, 3*len(data)), message)
	return doc, f.types[descriptor.FullName()], err
}
