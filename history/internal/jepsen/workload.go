package jepsen

import (
	"errors"
	"fmt"
	"slices"
)

// Workload is Jepsen's name for what a test's clients do.
type Workload string

// The workloads that can be judged.
const (
	Register   Workload = "register"
	Set        Workload = "set"
	ListAppend Workload = "list-append"
)

// Counter cannot be judged. It adds and reads as a Set does, but adds the same number again, and reads a sum.
const Counter Workload = "counter"

// workloadOf has the workload that each :f belongs to. A :read may belong to any.
var workloadOf = map[string]Workload{
	"write": Register, "cas": Register, "add": Set, "txn": ListAppend,
	"transfer": "bank", "acquire": "mutex", "release": "mutex", "enqueue": "queue", "dequeue": "queue", "drain": "queue",
	"inc": Counter, "incr": Counter, "decr": Counter, "generate": "unique-ids", "send": "kafka", "poll": "kafka", "subscribe": "kafka",
}

func refuse(what string) error {
	return fmt.Errorf("cannot judge %s; stalemate reads Jepsen's register, set and list-append histories", what)
}

// Refusal says that the workload cannot be judged.
func (w Workload) Refusal() error { return refuse(fmt.Sprintf("the %s workload", w)) }

// workload returns the one that the event belongs to, or "" if it could be of several.
// It fails for a workload that cannot be judged.
func (e Event) workload() (Workload, error) {
	w, known := workloadOf[e.F]
	hasStep := func(name string) bool {
		return slices.ContainsFunc(e.value.items, func(step form) bool { return step.stepName() == name })
	}
	switch {
	case e.F == "read" && e.value.opening == '{':
		w = "bank"
	case e.F == "read" && hasStep(":r"):
		w = "long-fork"
	case e.F == "read":
		return "", nil
	case !known:
		return "", refuse(fmt.Sprintf("a workload with %.40q", ":"+e.F))
	case hasStep(":w"):
		w = "rw-register"
	}
	if w != Register && w != Set && w != ListAppend {
		return "", w.Refusal()
	}
	return w, nil
}

func (f form) isList() bool { return f.opening == '[' || f.opening == '(' }

// stepName returns the :r of [:r key value], or "" for a form of another shape.
func (f form) stepName() string {
	if !f.isList() || len(f.items) != 3 {
		return ""
	}
	return f.items[0].keyword().text
}

// Step is one micro-operation of a transaction. It is a read if Value is nil.
type Step struct {
	Key     string
	Value   *string
	Members []string
}

// Steps reads a list of [:append key value] and [:r key members].
func (e Event) Steps() (steps []Step, err error) {
	malformed := errors.New("a transaction is a list of [:append key value] and [:r key members]")
	if !e.value.isList() {
		return nil, malformed
	}
	for _, f := range e.value.items {
		name := f.stepName()
		if name != ":r" && name != ":append" || f.items[1].scalar() == nil {
			return nil, malformed
		}
		s := Step{Key: f.items[1].text, Value: f.items[2].scalar()}
		if name == ":r" && s.Value != nil {
			return nil, Workload("rw-register").Refusal()
		} else if name == ":append" && s.Value == nil {
			return nil, malformed
		}
		if s.Members, err = f.items[2].members(); err != nil {
			return nil, err
		}
		steps = append(steps, s)
	}
	return steps, nil
}

// Members reads what a read of a set found: a collection, which may be inside [key ...].
func (e Event) Members() ([]string, error) {
	v := e.value
	if v.isPair() && v.items[1].scalar() == nil {
		v = v.items[1]
	}
	if v.scalar() != nil {
		return nil, Counter.Refusal()
	}
	return v.members()
}

func (f form) members() (members []string, err error) {
	for _, item := range f.items {
		if item.opening != 0 {
			return nil, errors.New("a member of a list or a set must be a number, a keyword or a string")
		}
		members = append(members, item.text)
	}
	return members, nil
}
