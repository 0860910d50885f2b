package cluster

import (
	"slices"
	"time"
)

// Verb describes a step: VERB [NODE] [ARG...] [name=value...].
type Verb struct {
	Name string
	// Help says in one line what the step does, for "stalemate verbs".
	Help string
	// Roles limits which nodes accept the verb. Nil means every node.
	Roles []string
	// Usual, if set, is the role that a workload uses when it names no nodes.
	Usual string
	// Leader, if set, is the selector of the one node of its role that takes the verb, while the
	// others refuse it. The Cluster is then a LeaderReporter. It outranks Usual.
	Leader string
	// Operands says what follows the node.
	Operands Operands
	// Args names each of the Words, as in "PATTERN". A name in brackets is
	// optional, and one that ends in "..." or "...]" repeats.
	Args   []string
	Params []Param
	// Opens says that the node reopens its store, so it may return older data than it did before.
	Opens bool
	// ReadOnly says that it only reads keys. A get and a scan need not say so.
	ReadOnly bool
	// Shared says that it acts on the whole cluster, and on no key. The cases of a wave take such a step once, together.
	Shared bool
	// Periodic lets "start VERB" repeat it as a workload.
	Periodic bool
	// Timeout is the least default time-out, for a verb whose job is to wait.
	Timeout time.Duration
}

// Takes reports whether nodes of the role take the verb.
func (v Verb) Takes(role string) bool { return v.Roles == nil || slices.Contains(v.Roles, role) }

// Operands is the shape of a verb's arguments.
type Operands int

// The shapes, and where each goes in a Request.
const (
	Words    Operands = iota // as Verb.Args names them, in Args
	Key                      // one key, in Key
	KeyValue                 // one key, in Key, with a fresh value in Value
	Prefix                   // at most one prefix, in Prefix
	Items                    // keys with fresh values, in Items; -KEY deletes
	Keys                     // one key or more, in Args
	Steps                    // a transaction's, in Steps: KEY gets a list, and +KEY appends a fresh value to one
)
