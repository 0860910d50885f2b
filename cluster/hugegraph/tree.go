package hugegraph

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// tree is configuration keys, which may be nested: "a.b: 1" and "a: {b: 1}"
// agree, and --set writes the second. A value is a tree of one leaf.
type tree map[string]tree

// leafMark begins a leaf's name, the rest of which is the value. No key of a
// properties file can begin with it.
const leafMark = "="

func (t *tree) UnmarshalText(value []byte) error {
	*t = tree{leafMark + string(value): nil}
	return nil
}

// flatten adds the tree to properties, under the given key.
func (t tree) flatten(properties map[string]string, key string) error {
	for _, name := range slices.Sorted(maps.Keys(t)) {
		value, leaf := strings.CutPrefix(name, leafMark)
		path := strings.TrimPrefix(key+"."+name, ".")
		switch {
		case leaf && key == "":
			return fmt.Errorf("%.40q is not keys with values", value)
		case leaf:
			properties[key] = value
		case len(t[name]) == 0:
			return fmt.Errorf("%.80s has no value; write a list as one text, with commas", path)
		default:
			if err := t[name].flatten(properties, path); err != nil {
				return err
			}
		}
	}
	return nil
}
