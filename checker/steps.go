package checker

import (
	"fmt"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/words"

	"github.com/stalemate-dev/stalemate/history"
)

// nameSteps names the scripted operations in a resolved set. It leaves none out,
// or two runs could not be compared step by step.
func (c *run) nameSteps(ops *opSet) (names []string) {
	for op := range ops.all() {
		if r := c.h.Row(op); r.Expect() != "" && !r.Audit() {
			names = append(names, fmt.Sprintf("%s #%d", c.stepWords(op), c.ordinal(op)))
		}
	}
	return names
}

// ordinal counts, from 1, the scripted operations that have op's words.
func (c *run) ordinal(op int) int {
	if c.ordinals == nil {
		c.ordinals = map[int]int{}
		seen := map[string]int{}
		for i := range c.h.Len() {
			if r := c.h.Row(i); r.Expect() != "" && !r.Audit() {
				parts := c.stepWords(i)
				seen[parts]++
				c.ordinals[i] = seen[parts]
			}
		}
	}
	return c.ordinals[op]
}

// stepWords has what a scenario says of an operation, and none of the values,
// which differ from run to run.
func (ix *index) stepWords(i int) string {
	row, kind := ix.h.Row(i), ix.h.Kind(i)
	parts := []string{string(kind), ix.h.Text(row.Node), ix.h.Text(row.Key)}
	if kind == history.Scan {
		op := history.Op{}
		bounds := ix.h.Bounds(i)
		op.Lower, op.Upper = bounds.Lower, bounds.Upper
		op.Order, op.Limit = ix.h.Listing(i)
		parts = append(append(parts, bounds.Prefix), rangeWords(&op)...)
	} else if kind != history.Get {
		op := ix.h.Op(i)
		for _, item := range op.Items[:min(len(op.Items), words.MaxListed)] {
			parts = append(parts, item.Key)
		}
		for _, step := range op.Steps[:min(len(op.Steps), words.MaxListed)] {
			parts = append(parts, step.Operand())
		}
		parts = append(parts, op.Args[:min(len(op.Args), words.MaxListed)]...)
	}
	var name []string
	for _, word := range parts {
		if word != "" {
			name = append(name, words.Clip(word))
		}
	}
	return strings.Join(name, " ")
}
