package gate

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/internal/tree"
	"github.com/stalemate-dev/stalemate/workflows/internal/catalog"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
	"github.com/stalemate-dev/stalemate/workloads"
)

// The columns of the table of promises. The last is the sweep's.
const (
	noFault   = "no fault"
	kill      = "kill"
	shutdown  = "shutdown"
	pause     = "pause"
	partition = "partition"
	skew      = "skew"
	powerCut  = "power-cut"
	inCall    = "in a file call"
)

var columns = []string{noFault, kill, shutdown, pause, partition, skew, powerCut, inCall}

const (
	// Each round after the first is growth times as large as the one before, up to lastRound.
	growth    = 3
	lastRound = 4
	// The second round writes writesPerSecond of the budget, up to mostWrites, and its long scenario lasts longShare of it, up to longest.
	writesPerSecond = 25
	mostWrites      = 1500
	longShare       = 0.2
	longest         = 2 * time.Minute
)

// battery writes scenarios for a system from its verbs and its nodes alone. Its zero value has none.
type battery struct {
	subject *suite.Job
	budget  time.Duration
	// loads are the workloads that the system can run, and nodes are its nodes.
	loads, nodes []string
	// leader is the selector of the node that takes the writes, if the others refuse them.
	leader string
	// faults has the column of each scenario that was written, by its name.
	faults map[string]string
}

// size is what a bug may hang on.
type size struct {
	name string
	// keys are written once, and then a few keys are overwritten so many times, before the load.
	keys, overwrites int
	// values is the value-size of the load, and largest that of one further write.
	values, largest string
	// length is how long the load runs before the fault.
	length time.Duration
}

func newBattery(subject *suite.Job, budget time.Duration) battery {
	b := battery{subject: subject, budget: budget, faults: map[string]string{}}
	for _, offer := range workloads.Offers(subject.System.Verbs()) {
		if slices.Contains([]string{"register", "batch", "cas", "append", "list-append"}, offer.Name) || offer.Name == "set" && b.loads == nil {
			b.loads = append(b.loads, offer.Name)
		}
	}
	for _, node := range subject.Plan.Layout().Nodes {
		b.nodes = append(b.nodes, node.Name)
	}
	for _, verb := range subject.System.Verbs() {
		b.leader = cmp.Or(b.leader, verb.Leader)
	}
	return b
}

// round returns the scenarios of a round, counted from 0. The first has each fault at a small size. The others
// each make one thing large: the size of values, the number of keys, the number of writes, or the length of the run.
func (b battery) round(round int) (sources []catalog.Source) {
	if b.loads == nil {
		return nil
	}
	small := size{name: "small", keys: 20, largest: "10KB", length: 400 * time.Millisecond}
	if round == 0 {
		for _, fault := range []string{noFault, kill, shutdown, pause, partition, skew, powerCut} {
			if fault != partition || b.canPartition() {
				sources = append(sources, b.write(fault, small.name, b.steps(fault, cmp.Or(b.leader, b.nodes[0]), small)))
			}
		}
		return sources
	}
	scale := 1
	for range round - 1 {
		scale *= growth
	}
	writes := scale * min(mostWrites, int(writesPerSecond*b.budget.Seconds()))
	long, keys, overwrites, values := small, small, small, small
	long.name, long.length = "long", time.Duration(scale)*min(longest, time.Duration(longShare*float64(b.budget)))
	keys.name, keys.keys = "many-keys", small.keys+writes
	overwrites.name, overwrites.overwrites = "many-writes", writes
	values.name, values.values, values.largest = "large-values", "1KB..16KB", fmt.Sprint(1100*min(scale, growth), "KB")
	// A power cut loses all that a kill does, so it comes first.
	faults := []string{powerCut, shutdown, kill}
	for i, s := range []size{long, keys, overwrites, values} {
		fault, node := faults[(round-1)%len(faults)], b.nodes[(round+i)%len(b.nodes)]
		if i%2 == 0 {
			node = cmp.Or(b.leader, node)
		}
		sources = append(sources, b.write(fault, fmt.Sprint(s.name, "-", round), b.steps(fault, node, s)))
	}
	return sources
}

func (b battery) canPartition() bool {
	layout := b.subject.Plan.Layout()
	return len(b.nodes) > 1 && (len(layout.Links) > 0 || layout.Networked && b.subject.Want.Abilities().Partitions)
}

// steps strikes one node under load and audits the cluster. It then writes a little more, and
// strikes every node at rest, when no later write can hide the loss of the last one.
func (b battery) steps(fault, node string, s size) []string {
	var steps []string
	if fault != noFault { // with a load step and no fault, a run is timed as a benchmark
		steps = b.operation("load", fmt.Sprint("keys=", s.keys))
	}
	for from := 0; from < s.overwrites; from += 10 {
		steps = append(steps, b.operation("put", "k{0..9}")...)
	}
	for _, load := range b.loads {
		step := fmt.Sprintf("start %s rate=%d/s workers=4", load, 150/len(b.loads))
		if s.values != "" && load == "register" {
			step += " value-size=" + s.values
		}
		steps = append(steps, step)
	}
	steps = append(steps, "sleep "+s.length.String())
	if fault == noFault {
		return append(steps, "sleep "+s.length.String())
	}
	switch {
	case fault == skew: // the clock jumps back, then ahead, and back again as it is healed
		steps = append(steps, "skew "+node+" -1h", "sleep 200ms", "skew "+node+" +1h", "sleep 200ms")
	case node != b.leader:
		steps = append(steps, fault+" "+node, "sleep 200ms")
	default: // no file promises a failover
		steps = append(steps, fault+" "+node+" as=old", "await-failover old expect=any timeout="+b.subject.Timeout().String(), "sleep 500ms")
	}
	steps = append(steps, "heal", "sleep 300ms", "stop", "audit")
	if fault == pause || fault == partition || fault == skew {
		return steps
	}
	// No file says how large a value may be, so the system may refuse this one.
	large := b.operation("put", "large expect=any value-size="+s.largest)
	return slices.Concat(steps, large, b.operation("put", "k3"), b.operation("delete", "k4"), []string{fault + " " + strings.Join(b.nodes, ",")})
}

// operation returns a step on the leader or the first node that takes a verb, or nothing if none does.
func (b battery) operation(name, rest string) []string {
	verb, found := b.subject.Verbs().Find(name)
	nodes := b.subject.Plan.Layout().Nodes
	for i := 0; found && i < len(nodes); i++ {
		if !verb.Takes(nodes[i].Role) {
			continue
		}
		// No file promises how soon each node of a cluster serves.
		if len(nodes) > 1 && !strings.Contains(rest, "expect=") {
			rest += " expect=any"
		}
		return []string{name + " " + cmp.Or(verb.Leader, nodes[i].Name) + " " + rest}
	}
	return nil
}

// sweeps returns a scenario that is short enough to break inside each of its file calls.
func (b battery) sweeps() []catalog.Source {
	if b.loads == nil || b.operation("put", "") == nil {
		return nil
	}
	return []catalog.Source{b.write(inCall, "writes", slices.Concat(b.operation("put", "a"), b.operation("put", "b"), b.operation("delete", "a")))}
}

// save gives one of the battery's own scenarios a file in dir, since the command that repeats a sweep has to name one.
func (b battery) save(source catalog.Source, dir string) (catalog.Source, error) {
	if b.faults[source.Name] == "" {
		return source, nil
	}
	source.Name = filepath.Join(dir, source.Name+".yaml")
	return source, rundir.WriteIn(source.Name, []byte(source.Text))
}

// write makes a scenario of some steps, under the system's own promise.
func (b battery) write(fault, about string, steps []string) catalog.Source {
	name := fmt.Sprintf("battery/%s-%s", strings.ReplaceAll(fault, " ", "-"), about)
	b.faults[name] = fault
	d := scenario.NewDraft(b.subject.Scenario.SystemField()).With(name, "name")
	if slices.Contains(b.loads, "batch") && fault != inCall {
		d = d.With("true", "checks", "atomic")
		for _, check := range b.subject.Header(0).Checks {
			name, value, _ := strings.Cut(check, "=")
			d = d.With(cmp.Or(value, "true"), "checks", name)
		}
	}
	root := d.Tree()
	for _, step := range steps {
		root.Get("steps").Children = append(root.Get("steps").Children, tree.Text(step))
	}
	return catalog.Source{Source: scenario.Source{Name: name, Text: root.YAML(), Dir: "."}, Optional: true}
}
