package protobuf

import (
	"cmp"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

const metaPath = "confluent/meta.proto"

// sources finds files for the compiler. A registry takes much that protoc refuses,
// so each file is cut down to what decoding needs.
type sources struct {
	texts map[string]string // by path

	mu sync.Mutex
	// mapEntries has the messages that a text spells out with the option map_entry.
	mapEntries map[protoreflect.FullName]bool
	// skipped has the imports that no reference supplies.
	skipped []string
}

var standardImports = protocompile.WithStandardImports(protocompile.CompositeResolver{})

func (s *sources) text(path string) (string, bool) {
	if text, ok := s.texts[path]; ok {
		return text, true
	}
	text, err := builtin.ReadFile("builtin/" + path)
	return string(text), err == nil
}

// FindFileByPath makes sources a protocompile.Resolver.
func (s *sources) FindFileByPath(path string) (protocompile.SearchResult, error) {
	text, ok := s.text(path)
	if !ok {
		return standardImports.FindFileByPath(path)
	}
	file, ok := serialized(text)
	if !ok {
		var err error
		if file, err = parseText(path, text); err != nil {
			return protocompile.SearchResult{}, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	file.Name, file.Service = &path, nil
	if path != metaPath {
		file.Extension = nil
	}
	s.trim(file.ProtoReflect(), protoreflect.FullName(file.GetPackage()))
	s.keepKnownImports(file)
	// A registry takes a schema that uses Confluent's options without their import.
	if strings.Contains(text, "(confluent.") && path != metaPath && !slices.Contains(file.Dependency, metaPath) {
		file.Dependency = append(file.Dependency, metaPath)
	}
	return protocompile.SearchResult{Proto: file}, nil
}

// serialized reads the form that clients other than Java's register: a descriptor in base64.
func serialized(text string) (*descriptorpb.FileDescriptorProto, bool) {
	file := new(descriptorpb.FileDescriptorProto)
	data, err := base64.StdEncoding.DecodeString(text)
	return file, err == nil && len(data) > 0 && proto.Unmarshal(data, file) == nil
}

func parseText(path, text string) (*descriptorpb.FileDescriptorProto, error) {
	handler := reporter.NewHandler(reporter.NewReporter(func(err reporter.ErrorWithPos) error {
		if strings.Contains(err.Error(), "map_entry option should not be set explicitly") {
			return nil
		}
		return err
	}, nil))
	tree, err := parser.Parse(path, strings.NewReader(text), handler)
	if err != nil {
		return nil, err
	}
	result, err := parser.ResultFromAST(tree, true, handler)
	if err != nil && !errors.Is(err, reporter.ErrInvalidSource) { // which stands for the errors let through
		return nil, err
	}
	return result.FileDescriptorProto(), nil
}

func (s *sources) keepKnownImports(file *descriptorpb.FileDescriptorProto) {
	var kept []string
	var public []int32
	for i, path := range file.Dependency {
		if _, ok := s.text(path); !ok {
			if _, err := standardImports.FindFileByPath(path); err != nil {
				s.skipped = append(s.skipped, path)
				continue
			}
		}
		if slices.Contains(file.PublicDependency, int32(i)) {
			public = append(public, int32(len(kept)))
		}
		kept = append(kept, path)
	}
	file.Dependency, file.PublicDependency, file.WeakDependency = kept, public, nil
}

// trim removes map_entry and custom options from a part of a file's descriptor, and from
// all below it. Scope is the name of the message or the package around it.
func (s *sources) trim(part protoreflect.Message, scope protoreflect.FullName) {
	if message, ok := part.Interface().(*descriptorpb.DescriptorProto); ok {
		scope, message.Extension = scope.Append(protoreflect.Name(message.GetName())), nil
		for _, f := range message.Field {
			f.JsonName = cmp.Or(f.JsonName, f.Name) // a serialized descriptor may have none, which the compiler refuses
		}
	}
	for f, value := range part.Range {
		switch {
		case f.Message() == nil:
		case f.Name() == "uninterpreted_option":
			s.trimOptions(value.List(), scope)
		case f.IsList():
			for i := range value.List().Len() {
				s.trim(value.List().Get(i).Message(), scope)
			}
		case !f.IsMap():
			s.trim(value.Message(), scope)
		}
	}
}

func (s *sources) trimOptions(options protoreflect.List, scope protoreflect.FullName) {
	kept := 0
	for i := range options.Len() {
		option := options.Get(i).Message().Interface().(*descriptorpb.UninterpretedOption)
		custom := slices.ContainsFunc(option.GetName(), (*descriptorpb.UninterpretedOption_NamePart).GetIsExtension)
		if len(option.GetName()) == 0 {
			continue
		}
		switch name := strings.TrimPrefix(option.GetName()[0].GetNamePart(), "."); {
		case !custom && name == "map_entry":
			s.mapEntries[scope] = option.GetIdentifierValue() == "true"
		case !custom, name == fieldMeta:
			options.Set(kept, options.Get(i))
			kept++
		}
	}
	options.Truncate(kept)
}
