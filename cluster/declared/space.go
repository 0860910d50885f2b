package declared

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/history"
)

const (
	// faulty is the fact that a fault is in force. There is one at a time, so that a quorum is left.
	faulty = "faulty"
	// struck is the alias of a node that a selector has picked for a fault.
	struck = "struck"
	// impatient is for an operation that a fault may block.
	impatient = " timeout=300ms"
)

// operationWeights are those of the common verbs.
var operationWeights = map[history.Kind]int{
	history.Put: 30, history.Get: 15, history.Delete: 8, history.CAS: 10, history.Create: 6, history.Batch: 10, history.Scan: 6, history.CatchUp: 10,
}

// Space implements cluster.Explorable. The moves follow from the verbs and roles.
func (p *plan) Space(want cluster.Want) cluster.Space {
	t := cluster.Theme{
		Weight: 1, Length: 12, Races: 0.2,
		// With a time-out of its own, a case goes on past an operation that a fault blocks.
		Settings: []string{"checks.staleness=catch-up", "timeout=" + p.file.Timeout.String()},
		Pools: []cluster.Pool{
			{Name: "key", Words: []cluster.Word{{Text: "x"}, {Text: "y"}, {Text: "z"}}, Least: 2, Most: 3},
		},
	}
	space := cluster.Space{Jobs: cluster.JobsByCost, Counts: map[string]string{}, Rewrites: []cluster.Rewrite{{From: "power-cut", To: "kill"}}}
	for _, name := range p.settingNames() {
		if p.file.Roles.Find(name) != nil {
			space.Counts[name] = name
		} else {
			space.Fixed = append(space.Fixed, "cluster."+name)
		}
	}
	space.Themes = p.listThemes(want)
	steps := p.addOperations(&t)
	write := cmp.Or(steps[history.Put], steps[history.Batch], steps[history.Create])
	if write == "" || t.ReadBack == nil {
		return space
	}
	if steps[history.Batch] != "" && steps[history.Scan] != "" {
		t.Settings = append(t.Settings, "checks.atomic=true")
	}
	t.Opening = []string{p.firstWrite(write)}
	// The audit reads every key, but brings no node up to date, and asks only those that steps used.
	t.Closing = slices.DeleteFunc([]string{steps[history.CatchUp]}, func(step string) bool { return step == "" })
	if len(p.nodes) > 1 {
		t.Closing = append(t.Closing, strings.Replace(cmp.Or(steps[history.Get], steps[history.Scan]), "{key}", "x", 1))
	}
	p.addFaults(&t, want, steps, write)
	space.Themes = slices.Insert(space.Themes, 0, t)
	// A node that may lag owes a short case nothing, so some cases wait out its bound before their last reads.
	if lag := p.longestLag(); lag > 0 {
		space.Themes[0].Weight = 2
		t.Closing = append([]string{"sleep " + lag.String()}, t.Closing...)
		space.Themes = append(space.Themes, t)
	}
	return space
}

// longestLag is the most that any of the plan's nodes may be stale, of those that have a bound.
func (p *plan) longestLag() (lag time.Duration) {
	for _, node := range p.nodes {
		lag = max(lag, p.promises.MayBeStale[node.Role])
	}
	return lag
}

// addOperations adds a pool of nodes and a move for each verb, and returns the moves' steps.
func (p *plan) addOperations(t *cluster.Theme) map[history.Kind]string {
	steps := map[history.Kind]string{}
	for _, v := range p.Verbs() {
		kind := history.Kind(v.Name)
		reads := kind == history.Get || kind == history.Scan
		nodes := p.nodesWhere(func(r *spec.Role) bool { return p.takes(r, kind) && (!reads || !p.promisesNoFreshness(r)) })
		if v.Leader != "" {
			nodes = []cluster.Word{{Text: v.Leader}}
		}
		if nodes == nil || kind == history.Append || v.Operands == cluster.Steps { // a key holds a value or members, and cases use values
			continue
		}
		pool := "takes-" + v.Name
		t.Pools = append(t.Pools, cluster.Pool{Name: pool, Words: nodes})
		steps[kind] = v.Name + " {" + pool + "}" + map[cluster.Operands]string{cluster.Key: " {key}", cluster.KeyValue: " {key}", cluster.Items: " {key} {other-key}"}[v.Operands]
		for _, arg := range p.file.Client.Verbs.Find(v.Name).Args {
			examples := cluster.Pool{Name: "word-" + v.Name + "." + arg.Name}
			for _, word := range arg.Examples {
				examples.Words = append(examples.Words, cluster.Word{Text: word})
			}
			t.Pools, steps[kind] = append(t.Pools, examples), steps[kind]+" {"+examples.Name+"}"
		}
		// No file promises how soon a cluster serves after a fault, nor that its own verbs succeed.
		weight, common := operationWeights[kind]
		if len(p.nodes) > 1 || !common {
			steps[kind] += " expect=any"
		}
		move := cluster.Move{Step: steps[kind], Weight: max(weight, 6), Share: 0.6, Unless: faulty}
		if len(p.nodes) == 1 {
			move.Unless = "" // its faults are undone within their move, so this move may race
		}
		if kind == history.Put {
			move.Share = 0
		}
		t.Moves = append(t.Moves, move)
		if len(p.nodes) > 1 {
			move.Step, move.Needs, move.Unless = move.Step+impatient, faulty, ""
			t.Moves = append(t.Moves, move)
		}
	}
	for _, kind := range []history.Kind{history.CatchUp, history.Get, history.Scan} {
		if steps[kind] != "" && steps[history.Get]+steps[history.Scan] != "" {
			t.ReadBack = append(t.ReadBack, steps[kind])
		}
	}
	return steps
}

// firstWrite is one write before any fault, so that every case has something to lose.
func (p *plan) firstWrite(write string) string {
	verb, _, _ := strings.Cut(write, " ")
	if led := p.file.Led(); led != nil && led.OnlyLeaderTakes(history.Kind(verb)) {
		return verb + " " + p.ledSelector("leader") + " {key}"
	}
	return verb + " " + p.nodesWhere(func(r *spec.Role) bool { return r.Takes(verb) })[0].Text + " {key}"
}

// strike is a fault that cases may have: "VERB NODE REST", and later "UNDO NODE".
type strike struct {
	verb, rest, undo string
	// on says which roles can suffer it. Nil stands for all.
	on func(*spec.Role) bool
	// link says that it lands only if traffic meets it.
	link bool
}

func (p *plan) strikes(want cluster.Want) []strike {
	all := []strike{
		{verb: "kill", undo: "restart"}, {verb: "pause", undo: "resume"},
		{verb: "power-cut", undo: "restart"}, {verb: "power-cut", rest: " keep=random", undo: "restart"},
	}
	for _, link := range p.links(false) {
		all = append(all, strike{verb: "stall", rest: " " + link.To, undo: "unstall", link: true, on: func(r *spec.Role) bool { return r.Name == link.From }})
	}
	if len(p.nodes) > 1 && want.Abilities().Partitions {
		all = append(all, strike{verb: "partition", undo: "rejoin", link: true})
	}
	if want.CanSkew(context.Background()) == nil {
		all = append(all, strike{verb: "skew", rest: " {offset}", undo: "unskew"})
	}
	for _, f := range p.file.Faults {
		all = append(all, strike{verb: f.Name, undo: f.UndoName(), on: func(r *spec.Role) bool { return f.Strikes(r.Name) }})
	}
	// With three nodes, two are left to hold the data.
	return append(all, strike{verb: "leave", undo: "join", on: func(r *spec.Role) bool { return r.Leave != nil && r.Join != nil && p.counts[r.Name] > 2 }})
}

// addFaults adds a move for each strike. Where followers refuse, it names the node by its part, since
// another may lead when the case is run again. steps are those of the operations, and write is one of them.
func (p *plan) addFaults(t *cluster.Theme, want cluster.Want, steps map[history.Kind]string, write string) {
	led := p.file.Led()
	t.Pools = append(t.Pools, cluster.Pool{Name: "offset", Words: []cluster.Word{{Text: "+30s"}, {Text: "-30s"}, {Text: "+1h"}, {Text: "-1h"}}})
	for i, s := range p.strikes(want) {
		suffers := func(r *spec.Role) bool { return s.on == nil || s.on(r) }
		// A leader may not be able to leave, so no node that could be one is named for that.
		if nodes := p.nodesWhere(func(r *spec.Role) bool { return r != led && suffers(r) && (s.verb != "leave" || r.Leader == nil) }); nodes != nil {
			pool := fmt.Sprint("node-", i)
			t.Pools = append(t.Pools, cluster.Pool{Name: pool, Words: nodes})
			t.Moves = append(t.Moves, p.faultMove(s, "{"+pool+"}", "", write+impatient))
		}
		if led == nil || !suffers(led) {
			continue
		}
		if p.counts[led.Name] > 1 {
			t.Moves = append(t.Moves, p.faultMove(s, p.ledSelector("follower"), struck, write+impatient))
		}
		if s.verb != "leave" {
			t.Moves = append(t.Moves, p.faultMove(s, p.ledSelector("leader"), struck, p.failover(s, steps, write)...))
		}
	}
}

// failover is what follows a strike on the leader. The deposed node is offered a write that it must not
// acknowledge and then lose, and is asked for a key that only its successor has.
func (p *plan) failover(s strike, steps map[history.Kind]string, write string) []string {
	led := p.file.Led()
	onStruck := func(step string) (on []string) {
		if words := strings.Fields(step); len(words) > 0 && led.Takes(words[0]) && s.undo != "restart" {
			words[1] = struck
			on = append(on, strings.Join(words, " ")+impatient)
		}
		return on
	}
	if p.counts[led.Name] < 3 || s.verb == "skew" || p.file.Faults.Find(s.verb) != nil { // no election may follow
		return []string{write + impatient}
	}
	other := strings.NewReplacer("{key}", "{other-key}", "{other-key}", "{key}")
	return slices.Concat(onStruck(write), []string{"await-failover " + struck + " expect=any timeout=" + p.file.Timeout.String(), other.Replace(write) + impatient},
		onStruck(other.Replace(steps[history.Get])))
}

// faultMove strikes a node, and gives it an alias unless that is empty. then follows if the node can be left running, or others are.
func (p *plan) faultMove(s strike, node, alias string, then ...string) cluster.Move {
	move, undo := cluster.Move{Step: s.verb + " " + node + s.rest, Weight: 6, Share: 0.5, Alone: true}, s.undo+" "+cmp.Or(alias, node)
	if alias != "" {
		move.Step += " as=" + alias
	}
	switch {
	case len(p.nodes) > 1:
		move.Then, move.Undo, move.Gives, move.Unless = then, []string{undo}, faulty, faulty
		if s.link { // a node that polls sends nothing for a while
			move.Then = append(move.Then, "sleep 200ms")
		}
	case s.undo != "restart":
		move.Then = append(slices.Clip(then), undo)
	default:
		move.Then, move.ReadBack = []string{undo}, true
	}
	return move
}

func (p *plan) nodesWhere(match func(*spec.Role) bool) (nodes []cluster.Word) {
	for _, node := range p.nodes {
		if match(p.file.Roles.Find(node.Role)) {
			nodes = append(nodes, cluster.Word{Text: node.Name})
		}
	}
	return nodes
}
