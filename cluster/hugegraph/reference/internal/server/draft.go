package server

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
)

// draft builds a transaction on a snapshot, with a compare for each element that it reads.
type draft struct {
	base *snapshot
	txn  wire.Txn
}

func newDraft(base *snapshot) *draft {
	return &draft{base: base, txn: wire.Txn{Graph: base.graph, Incarnation: base.Incarnation, State: base.State}}
}

func (d *draft) read(k kind, name string) (element, bool) {
	compare := wire.Pair{Key: d.base.nameKey(k, name)}
	if e := d.base.entries[compare.Key]; e != nil {
		compare.Value = &e.text
	}
	d.txn.Compares = append(d.txn.Compares, compare)
	return d.base.find(k, name)
}

func (d *draft) write(k kind, e element, value *string) {
	d.txn.Writes = append(d.txn.Writes, wire.Pair{Key: d.base.idKey(k, e.ID), Value: value}, wire.Pair{Key: d.base.nameKey(k, e.Name), Value: value})
}

func (d *draft) put(k kind, e element) error {
	text, err := json.Marshal(stored(e))
	d.write(k, e, new(string(text)))
	return err
}

// create also adds an index to the label that it is on.
func (d *draft) create(k kind, e element) error {
	if _, exists := d.read(k, e.Name); exists {
		return existed(string(k), e.Name)
	}
	for _, name := range slices.Concat(e.Properties, e.Fields) {
		if _, exists := d.read(propertyKey, name); !exists {
			return invalid("Undefined property key: '%s'", name)
		}
	}
	if k == indexLabel {
		label, exists := d.read(vertexLabel, e.BaseValue)
		if !exists {
			return invalid("Undefined vertex label: '%s'", e.BaseValue)
		}
		label.IndexLabels = append(slices.Clone(label.IndexLabels), e.Name)
		if err := d.put(vertexLabel, label); err != nil {
			return err
		}
	}
	return d.put(k, e)
}

func (d *draft) appendData(k kind, name string, data userData) (element, error) {
	e, exists := d.read(k, name)
	if !exists {
		return e, notFound(string(k), name)
	}
	merged := userData{}
	maps.Copy(merged, e.UserData)
	maps.Copy(merged, data)
	e.UserData = merged
	return e, d.put(k, e)
}

// remove takes a label's indexes with it, and an index off its label.
func (d *draft) remove(k kind, name string) error {
	e, exists := d.read(k, name)
	if !exists {
		return notFound(string(k), name)
	}
	d.write(k, e, nil)
	for _, name := range e.IndexLabels {
		if index, exists := d.read(indexLabel, name); exists {
			d.write(indexLabel, index, nil)
		}
	}
	if k != indexLabel {
		return nil
	}
	label, exists := d.read(vertexLabel, e.BaseValue)
	if !exists {
		return nil
	}
	label.IndexLabels = slices.DeleteFunc(slices.Clone(label.IndexLabels), func(index string) bool { return index == name })
	return d.put(vertexLabel, label)
}
