package hbase

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/nekton/nekton/internal/client/hbase/wire"
)

// DefaultNamespace holds the tables that name no other.
const DefaultNamespace = "default"

// maxNameBytes is HDFS's limit on the folder that a name becomes.
const maxNameBytes = 255

// Table is a table's name.
type Table struct{ Namespace, Name string }

// String spells the name as HBase does.
func (t Table) String() string {
	if t.Namespace == DefaultNamespace {
		return t.Name
	}
	return t.Namespace + ":" + t.Name
}

// Validate says why HBase would not let a user have this table.
func (t Table) Validate() error {
	switch {
	case t.Namespace == "hbase":
		return errors.New("the namespace hbase is the system's own")
	case !madeOf(t.Namespace, "_"):
		return errors.New("a namespace must be made of letters, digits and _")
	case !madeOf(t.Name, "_-.") || t.Name[0] == '-' || t.Name[0] == '.':
		return errors.New("a table's name must be made of letters, digits and _, and may have a hyphen or a dot after its first character")
	case t.Name == "zookeeper":
		return errors.New("HBase reserves the name zookeeper")
	case max(len(t.Namespace), len(t.Name)) > maxNameBytes:
		return fmt.Errorf("a name may have at most %d bytes", maxNameBytes)
	}
	return nil
}

func madeOf(name, punctuation string) bool {
	const lastJavaChar = 0xffff
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r > lastJavaChar || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(punctuation, r)
	})
}

// ValidateFamily says why HBase would not accept a column family's name.
func ValidateFamily(name string) error {
	const maxBytes = 127
	if name == "" || len(name) > maxBytes || name[0] == '.' || strings.ContainsAny(name, `:/\`) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf(`a column family has 1 to %d bytes, no leading dot, and no control character, ":", "/" or "\"`, maxBytes)
	}
	return nil
}

func (t Table) message() wire.Message {
	return wire.Message{}.AddString(wire.TableNamespace, t.Namespace).AddString(wire.TableQualifier, t.Name)
}
