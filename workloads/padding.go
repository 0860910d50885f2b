package workloads

import (
	"math"
	"slices"
	"strconv"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/values"
)

const maxValueSize = 16 << 20

var (
	sizeParam = cluster.Param{
		Name: "value-size", Help: "pad each value to this size, or to one in this range", Type: cluster.SizeRange, Max: maxValueSize,
	}
	compressibilityParam = cluster.Param{
		Name: "compressibility", Help: "the share of the padding that repeats", Type: cluster.Fraction, Max: 0.95,
	}
	shapeParams = []cluster.Param{sizeParam, compressibilityParam}
)

// shapeOf reads the shape of a step's values. A system that stores any byte may offer random=.
func shapeOf(params cluster.Params) (s values.Shape) {
	s.MinSize, s.MaxSize = params.Range(sizeParam.Name)
	s.Repeated, s.Binary = int(math.Round(100*params.Float(compressibilityParam.Name, 0))), params.Bool("random", false)
	return s
}

// storedValue is a value as the history has it, with the form to which it was padded.
type storedValue struct {
	value *string
	form  values.Form
}

func (v storedValue) padded() *string {
	if v.value == nil {
		return nil
	}
	number, err := strconv.ParseInt(*v.value, 10, 64)
	if err != nil { // a cas has read a damaged value
		return v.value
	}
	return new(string(v.form.Append(nil, number)))
}

func padded(op history.Op, form values.Form) history.Op {
	if form.Size == 0 {
		return op
	}
	op.Value, op.Items = storedValue{op.Value, form}.padded(), slices.Clone(op.Items)
	for i, item := range op.Items {
		op.Items[i].Value = storedValue{item.Value, form}.padded()
	}
	return op
}

func unpadded(wire *string) *string {
	if wire == nil {
		return nil
	}
	return new(values.Strip(*wire))
}

// unpad takes the padding from all that a read found.
func unpad(op *history.Op) {
	op.Value = unpadded(op.Value)
	for i, member := range op.Members {
		op.Members[i] = values.Strip(member)
	}
	for _, items := range [][]history.Item{op.Items, op.Own} {
		for i, item := range items {
			items[i].Value = unpadded(item.Value)
		}
	}
}

// formOf returns the form of a value that was read.
func formOf(wire *string) (form values.Form) {
	if wire != nil {
		_, form, _ = new(values.Reader).Read([]byte(*wire))
	}
	return form
}
