package script

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/nemesis"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workloads"
)

// Sort says what a verb is for.
type Sort string

// The sorts. All but Control name a node first.
const (
	Operation Sort = "operation"
	Fault     Sort = "fault"
	Undo      Sort = "undo"
	Control   Sort = "control"
)

// Verb is one row of the table of verbs. Its Params are all that its step takes.
type Verb struct {
	cluster.Verb
	Sort Sort
	// Undoes is the first of the faults that an Undo ends.
	Undoes string
	// issues is the system's verb that an operation calls.
	issues  cluster.Verb
	compile func(*compiler, Verb, scenario.Step) (action, error)
}

// controls are the verbs that name no node. A new one is a file and a name here.
func controls() []Verb {
	return []Verb{sleepVerb, startVerb, stopVerb, findRateVerb, healVerb, auditVerb, chaosVerb}
}

// Verbs is every verb that a cluster's steps may use. The compiler, the help,
// completion, the generator and the shrinker all read it.
type Verbs []Verb

// NewVerbs joins a system's own verbs with the built-in ones. The system's win
// where names clash, so that a new built-in verb breaks no system.
func NewVerbs(own []cluster.Verb, layout cluster.Layout) (verbs Verbs) {
	builtIn := func(v Verb) {
		if !slices.ContainsFunc(own, func(o cluster.Verb) bool { return o.Name == v.Name }) {
			verbs = append(verbs, v)
		}
	}
	for _, v := range controls() {
		builtIn(v)
	}
	if layout.Selectors != nil {
		builtIn(awaitFailoverVerb)
	}
	for _, v := range own {
		verbs = append(verbs, operationVerb(v))
		if v.Name == string(history.Get) {
			builtIn(awaitVerb(v))
		}
	}
	if load, write, offered := workloads.LoadVerb(own); offered {
		builtIn(loadVerb(load, write))
	}
	for _, v := range nemesis.Verbs(layout) {
		builtIn(faultVerb(v, layout))
	}
	return verbs
}

// builtInVocabulary has the parameters of every workload and fault. Their code looks
// those up even for a system that cannot run them all.
var builtInVocabulary = sync.OnceValue(func() cluster.Vocabulary {
	vocabulary := cluster.Vocabulary{}
	vocabulary.Declare(workloads.AllParams()...)
	for _, v := range nemesis.Verbs(cluster.Layout{Links: []cluster.Link{}, Upgrades: true, Reinstalls: true}) {
		vocabulary.Declare(v.Params...)
	}
	return vocabulary
})

// Vocabulary returns the names of the parameters that steps with these verbs may have.
func (verbs Verbs) Vocabulary() cluster.Vocabulary {
	vocabulary := maps.Clone(builtInVocabulary())
	for _, v := range verbs {
		vocabulary.Declare(v.Params...)
	}
	return vocabulary
}

// Find looks a verb up by its exact name.
func (verbs Verbs) Find(name string) (Verb, bool) {
	for i := range verbs { // a search looks up so many that to copy each row would show
		if verbs[i].Name == name {
			return verbs[i], true
		}
	}
	return Verb{}, false
}

// Resolve returns a line's verb, and the line as that verb reads it.
func (verbs Verbs) Resolve(s scenario.Step) (Verb, scenario.Step, error) {
	v, err := spell.Find("verb", s.Verb, verbs, func(v Verb) string { return v.Name })
	if err != nil {
		return v, s, err
	}
	s = s.Resolve(v.Arguments(), v.Params)
	s.Verb = v.Name
	return v, s, nil
}

// Arguments names what follows the verb, as cluster.Verb.Args does.
func (v Verb) Arguments() []string {
	switch {
	case v.Sort == Control:
		return v.Args
	case v.Operands == cluster.Words:
		return append([]string{"NODE"}, v.Args...)
	case v.Operands == cluster.Prefix:
		return []string{"NODE", "[PREFIX]"}
	case v.Operands == cluster.Items, v.Operands == cluster.Keys, v.Operands == cluster.Steps:
		return []string{"NODE", "KEY..."}
	}
	return []string{"NODE", "KEY"}
}

// Usage is such as "put NODE KEY".
func (v Verb) Usage() string { return strings.Join(append([]string{v.Name}, v.Arguments()...), " ") }

// checkArgs counts a line's arguments.
func (v Verb) checkArgs(s scenario.Step) error {
	least, most := 0, len(v.Arguments())
	for _, name := range v.Arguments() {
		if !strings.HasPrefix(name, "[") {
			least++
		}
		if strings.Contains(name, "...") {
			most = math.MaxInt
		}
	}
	if len(s.Args) < least || len(s.Args) > most {
		return fmt.Errorf("write %s", v.Usage())
	}
	return nil
}
