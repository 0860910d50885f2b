package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/history"
)

// run is a run's result, as much as the table needs of it, and its history.
type run struct {
	Scenario, Release, Verdict string
	Findings                   []struct{ Kind string }
	Counters                   []struct {
		Node, Name string
		Value      int64
	}

	ops []history.Op
}

func load(folder string) (*run, error) {
	text, err := os.ReadFile(filepath.Join(folder, "result.json"))
	if err != nil {
		return nil, err
	}
	r := new(run)
	if err := json.Unmarshal(text, r); err != nil {
		return nil, fmt.Errorf("%s: %w", folder, err)
	}
	h, err := history.ReadFile(filepath.Join(folder, "history.jsonl"))
	if err != nil {
		return nil, err
	}
	for i := range h.Len() {
		if op := h.Op(i); op.Return != nil {
			r.ops = append(r.ops, op)
		}
	}
	return r, nil
}

func (r *run) verdict() string {
	var kinds []string
	for _, f := range r.Findings {
		kinds = append(kinds, "`"+f.Kind+"`")
	}
	if kinds == nil {
		return r.Verdict
	}
	return strings.Join(slices.Compact(kinds), ", ")
}

// most returns the highest value of a counter among the Servers, if any keeps it.
func (r *run) most(counter string) (value int64, kept bool) {
	for _, c := range r.Counters {
		if c.Name == counter && strings.HasPrefix(c.Node, "server-") {
			value, kept = max(value, c.Value), true
		}
	}
	return value, kept
}

// of returns the operations of a kind, in order of call.
func (r *run) of(kind history.Kind) []history.Op {
	return slices.DeleteFunc(slices.Clone(r.ops), func(op history.Op) bool { return op.Kind != kind })
}

// lengths returns, sorted, how long each operation of a kind took if it
// succeeded, and how many there were in all.
func (r *run) lengths(kind history.Kind) (succeeded []time.Duration, all int) {
	for _, op := range r.of(kind) {
		if all++; op.Outcome == history.OK {
			succeeded = append(succeeded, time.Duration(*op.Return-op.Call))
		}
	}
	slices.Sort(succeeded)
	return succeeded, all
}

func (r *run) refusals() (n int) {
	for _, op := range r.ops {
		if op.Outcome == history.Refused {
			n++
		}
	}
	return n
}

// longestWithout is the longest time from one success of a kind to the next,
// or to the last attempt's end.
func (r *run) longestWithout(kind history.Kind) (longest time.Duration) {
	ops := r.of(kind)
	if len(ops) == 0 {
		return 0
	}
	last := ops[0].Call
	for _, op := range ops {
		if longest = max(longest, time.Duration(*op.Return-last)); op.Outcome == history.OK {
			last = max(last, *op.Return)
		}
	}
	return longest
}
