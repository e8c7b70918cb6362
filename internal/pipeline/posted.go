package pipeline

import (
	"errors"
	"slices"

	"gopkg.in/yaml.v3"
)

// The functions here read what is sent to an API. A mark from Hidden stands for
// its secret in stored, which is nil for a new stream.

// ParseStream reads a whole stream.
func (l *Loader) ParseStream(source Source, stored *File) (*File, error) {
	return l.parseEdited(source, func(d *document) error {
		l.restore(d, stored)
		return nil
	})
}

// ParsePatch reads changes to a stream, and returns the changed stream. As in Benthos,
// objects are merged and all else is replaced.
func (l *Loader) ParsePatch(source Source, stored *File) (*File, error) {
	return l.parseEdited(source, func(d *document) error {
		if d.root.Kind != yaml.MappingNode {
			return errors.New("a patch must be an object")
		}
		l.restore(d, stored)
		d.root, d.Rewritten = patched(clone(stored.root, nil), d.root), true
		d.Text += "\n" + stored.Text // for its nekton:allow comments
		return nil
	})
}

func patched(node, patch *yaml.Node) *yaml.Node {
	if node.Kind != yaml.MappingNode || patch.Kind != yaml.MappingNode {
		return patch
	}
	for key, value := range entries(patch) {
		if i := keyIndex(node, key.Value); i >= 0 {
			node.Content[i+1] = patched(node.Content[i+1], value)
		} else {
			node.Content = append(node.Content, key, value)
		}
	}
	return node
}

// ParseStreams reads an object of streams by their ids. It also returns that object
// as YAML for Benthos, with the secrets restored.
func (l *Loader) ParseStreams(source Source, stored func(id string) *File) (streams map[string]*File, text string, err error) {
	all, err := l.decode(source)
	if err == nil && (all.root.Kind != yaml.MappingNode || keyIndex(all.root, "<<") >= 0) {
		err = errors.New("expected an object of streams by their ids")
	}
	if err != nil {
		return nil, "", inFile(source.Path, err)
	}
	streams, text = map[string]*File{}, source.Text
	rewritten := false
	for key, root := range entries(all.root) {
		d := *all
		d.Path, d.root = key.Value, root
		l.restore(&d, stored(key.Value))
		if streams[key.Value], err = l.build(&d); err != nil {
			return nil, "", inFile(key.Value, err)
		}
		l.learnSecrets(streams[key.Value])
		rewritten = rewritten || d.Rewritten
	}
	if rewritten {
		text, err = render(clone(all.root, nil))
	}
	return streams, text, err
}

// ParseResource reads one component, and returns a file that declares it as a resource.
func (l *Loader) ParseResource(source Source, componentType, label string) (*File, error) {
	return l.parseEdited(source, func(d *document) error {
		if d.root.Kind != yaml.MappingNode {
			return errors.New("a resource must be an object")
		}
		if processors := Lookup(d.root, "processors"); componentType != "processor" && len(contentOf(processors)) > 0 {
			return errorAt(processors.Line, "Benthos ignores the processors of a posted resource; put them in the stream, or wrap the resource in a broker")
		}
		removeKey(d.root, "label")
		d.root.Content = append(d.root.Content, scalar("label"), scalar(label))
		d.root = mapping(scalar(componentType+"_resources"), &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{d.root}})
		d.Role = PostedResource
		return nil
	})
}

// RenderResource returns the component that ParseResource read as YAML for Benthos,
// which takes its label from the route.
func (f *File) RenderResource() (string, error) {
	node := clone(f.Components[0].node, nil)
	removeKey(node, "label")
	return render(node)
}

func (l *Loader) restore(d *document, stored *File) {
	if stored != nil {
		_, secrets := l.hide(stored)
		d.Rewritten = replaceInScalars(d.root, newReplacer(secrets)) || d.Rewritten
	}
}

// keepStream removes the sections that Benthos ignores in a stream.
func (f *File) keepStream() {
	f.Components = slices.DeleteFunc(f.Components, func(c *Component) bool {
		return !slices.Contains([]string{"input", "buffer", "pipeline", "output"}, c.section())
	})
}
