package hugegraph

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/client"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
)

const (
	// promisedBound is how stale the proposal lets a Server be.
	promisedBound = 12 * time.Second
	// A stand-in is explored ten times faster, and its nodes mostly sleep.
	standInLease = promisedBound / 10
	standInJobs  = 6
	// exploredStores gives each partition three replicas. Every theme has them, so that one cluster serves all.
	exploredStores = 3
	// waveSize is how many cases run at once on HugeGraph's own nodes. A gate has
	// two sides and its scenarios on the same cores, and few waves, so it needs them to be quick.
	waveSize, gateWaveSize = 48, 12
	// A request that has timed out keeps its thread in the Server until the fault ends, so a wave needs many.
	threadsSetting = "cluster.server.config.restserver.max_worker_threads"
)

// scale gives the themes' durations as fractions of the staleness bound.
type scale struct {
	bound   time.Duration
	standIn bool
	servers []string
	pds     []string
	// stores is empty for a stand-in.
	stores []string
}

func (p *plan) Space(want cluster.Want) cluster.Space {
	s := scale{bound: promisedBound, servers: []string{"server-0", "server-1"}}
	// A user who asks for Stores gets their cases alone, since the schema's each wait out the bound.
	storesOnly, pds := p.settings.Stores >= exploredStores, p.settings.PDs
	if slices.Contains(want.Unchanged, topology.PD) {
		pds = 1
	}
	for i := range pds {
		s.pds = append(s.pds, fmt.Sprintf("%s-%d", topology.PD, i))
	}
	space := cluster.Space{
		Fixed: []string{"cluster.lease", "cluster.echo", "cluster.window", "cluster.flaw", "cluster.clock-rate", threadsSetting}, Jobs: 1, Streak: 4,
		Counts:   map[string]string{topology.PD: "pds", topology.Store: "stores", topology.Server: "servers"},
		Rewrites: []cluster.Rewrite{{From: "await-replicas"}}, Paths: []string{"via", "page", "limit"}, KindOfKey: client.Home,
		Unasked: []string{"transfer store-0"}, // PD evens out the leaders 30 s after a Store has started
	}
	if s.standIn = slices.ContainsFunc(p.standIns, func(in StandIn) bool { return strings.EqualFold(want.Release, in.Release()) }); s.standIn {
		s.bound, space.Jobs = *cmp.Or(p.settings.Lease, new(standInLease)), standInJobs
	} else {
		space.Streak, space.Waves = waveSize, true
		if want.Gated {
			space.Streak = gateWaveSize
		}
		for i := range max(p.settings.Stores, exploredStores) {
			s.stores = append(s.stores, fmt.Sprintf("%s-%d", topology.Store, i))
		}
	}
	if !s.standIn {
		space.Themes = []cluster.Theme{s.replicas(want.Abilities().Partitions), s.queries()}
	}
	if !s.standIn && storesOnly {
		return withOnePD(space)
	}
	if pds < p.settings.PDs {
		space.Themes = append(space.Themes, paced(s.links()), s.updates(), s.records())
		return withOnePD(space)
	}
	space.Themes = append(space.Themes, paced(s.links()), paced(s.leaders()), s.updates(), s.records())
	if p.settings.PDs >= 3 {
		space.Themes = append(space.Themes, s.uptime(p.settings.Lease != nil))
	}
	if s.standIn { // each of its cases needs a new cluster, which takes HugeGraph minutes
		space.Themes = append(space.Themes, s.graphs())
	}
	// A cluster whose clocks can move is a second one, and the machine may have room for only one of HugeGraph.
	if s.standIn && want.CanSkew(context.Background()) == nil {
		space.Themes = append(space.Themes, paced(s.clocks()))
	}
	return space
}

func withOnePD(space cluster.Space) cluster.Space {
	for i := range space.Themes {
		space.Themes[i].Settings = append(space.Themes[i].Settings, "cluster.pds=1")
	}
	return space
}

func (s scale) of(share float64) string {
	return time.Duration(share * float64(s.bound)).Round(time.Millisecond).String()
}

func pool(name string, texts ...string) cluster.Pool {
	p := cluster.Pool{Name: name}
	for _, text := range texts {
		p.Words = append(p.Words, cluster.Word{Text: text})
	}
	return p
}

// base has two Servers, of which each case makes one the victim of its faults.
// No step expects an outcome: a Server may turn anything down while it recovers.
func (s scale) base(weight, length int, checks ...string) cluster.Theme {
	t := cluster.Theme{
		Weight: weight, Length: length,
		Settings: append([]string{"cluster.servers=2", "timeout=" + s.of(1.5)}, checks...),
		Pools: []cluster.Pool{
			pool("server", s.servers...), pool("victim", s.servers[1]), pool("writer", s.servers[0]), pool("pd", s.pds...),
			pool("moment", s.of(0.05), s.of(0.2), s.of(0.3), s.of(0.45)), pool("lag", s.of(0.15), s.of(0.35), s.of(0.5)),
		},
	}
	if s.standIn {
		t.Settings = append(t.Settings, "cluster.lease="+s.bound.String())
	} else {
		t.Settings = append(t.Settings, fmt.Sprint("cluster.stores=", len(s.stores)), threadsSetting+"=512")
	}
	return t
}

// watched has readers poll one key throughout, since a Server may be too stale
// for only a moment, and ends with more than the bound of quiet.
func (s scale) watched(weight, length int) cluster.Theme {
	t := s.base(weight, length, "checks.staleness="+s.bound.String(), "checks.lost-reads=true")
	t.Opening = []string{
		"put {writer} k0 expect=any",
		fmt.Sprintf("start register name=probe keys=1 write-rate=0 read=server read-rate=40/%s workers=2 timeout=%s", s.bound, s.of(0.7)),
		"sleep " + s.of(0.6), // for the put to be in every cache, since a Server that has none cannot serve it stale
	}
	t.Closing = []string{"sleep " + s.of(1.15), "get {server} k0 expect=any timeout=" + s.of(0.1), "heal", "sleep " + s.of(0.25), "get {server} k0 expect=any"}
	t.Moves = []cluster.Move{
		{Step: "put {writer} k0 expect=any timeout=" + s.of(0.5), Weight: 25},
		{Step: "delete {writer} k0 expect=any timeout=" + s.of(0.5), Weight: 5, Share: 0.3},
		{Step: "sleep {moment}", Weight: 4},
	}
	return t
}

// paced lets time pass after each move. A lease goes wrong over time, so two
// steps with none between them are little more than one.
func paced(t cluster.Theme) cluster.Theme {
	for i, m := range t.Moves {
		t.Moves[i].Then = slices.Concat(m.Then, []string{"sleep {moment}"})
	}
	return t
}

// links injects faults into the victim, and into its links to the PDs.
func (s scale) links() cluster.Theme {
	t := s.watched(10, 6)
	if s.standIn {
		t.Options = [][]string{{"cluster.window=" + s.of(0.5)}}
	}
	t.Moves = append(t.Moves, []cluster.Move{
		{Step: "stall {victim}", Weight: 14, Share: 0.6, Unless: "stalled", Gives: "stalled"},
		{Step: "stall {victim}", Weight: 8, Share: 0.15, Unless: "stalled", Gives: "stalled", Undo: []string{"unstall {victim}"}},
		{Step: "delay {victim} pd {lag} one-way=true", Weight: 80, Share: 0.4, Unless: "delayed", Gives: "delayed"},
		{Step: "delay pd {victim} {lag} one-way=true", Weight: 80, Share: 0.5, Unless: "delayed", Gives: "delayed"},
		{Step: "cut {victim}", Weight: 16, Share: 0.45, Unless: "stalled", Then: []string{"sleep " + s.of(0.02), "uncut {victim}"}},
		{Step: "pause {victim}", Weight: 8, Share: 0.1, Unless: "down", Gives: "down", Undo: []string{"resume {victim}"}},
		{Step: "restart {victim}", Weight: 5, Share: 0.05, Unless: "stalled"},
	}...)
	return t
}

// leaders moves the PDs' leadership about, with single links down.
func (s scale) leaders() cluster.Theme {
	t := s.watched(4, 6)
	t.Moves = append(t.Moves, []cluster.Move{
		{Step: "transfer {pd} expect=any", Weight: 20, Share: 0.8},
		{Step: "stall {victim} {pd}", Weight: 20, Share: 0.8},
		{Step: "kill pd-leader as=killed", Weight: 10, Share: 0.2, Unless: "down", Gives: "down", Undo: []string{"restart killed"}},
		{Step: "pause pd-leader as=frozen", Weight: 10, Share: 0.2, Unless: "down", Gives: "down", Undo: []string{"resume frozen"}},
	}...)
	return t
}

// clocks makes wall clocks jump, while the victim may be living on its last lease.
func (s scale) clocks() cluster.Theme {
	t := s.watched(2, 6)
	t.Pools = append(t.Pools, pool("offset", "+1h", "-1h", "-"+s.of(0.5)))
	t.Moves = append(t.Moves, []cluster.Move{
		{Step: "stall {victim}", Weight: 30, Unless: "stalled", Gives: "stalled"},
		{Step: "skew {victim} {offset}", Weight: 30},
		{Step: "skew {pd} {offset}", Weight: 15, Share: 0.5},
	}...)
	return t
}

// slowLinks make a Server's view old, or its replies late, for a while.
func (s scale) slowLinks() []cluster.Move {
	return []cluster.Move{
		{Step: "delay {server} pd {lag}", Weight: 15, Share: 0.6, Unless: "slow", Gives: "slow", Undo: []string{"undelay {server}"}},
		{Step: "stall pd {server} one-way=true", Weight: 10, Share: 0.4, Unless: "slow", Gives: "slow", Undo: []string{"heal"}},
	}
}

// updates has both Servers create, append to and delete the same names.
func (s scale) updates() cluster.Theme {
	t := s.base(3, 8, "checks.lost-updates=true")
	t.Races = 0.6
	t.Pools = append(t.Pools, pool("name", "k", "j"))
	t.Closing = []string{"heal", "get {server} list fresh=true expect=any", "get {writer} {name} fresh=true expect=any"}
	params := " expect=any"
	if !s.standIn { // a wave waits for its slowest case
		params += " timeout=" + s.of(0.25)
	}
	t.Moves = append(s.slowLinks(), []cluster.Move{
		{Step: "create {server} {name}" + params, Weight: 20, Share: 0.8},
		{Step: "delete {server} {name}" + params, Weight: 8, Share: 0.5},
		{Step: "append {server} list" + params, Weight: 20, Share: 0.7},
		{Step: "get {server} list" + params, Weight: 5},
	}...)
	return t
}

// records looks in PD for a DDL that is only half there.
func (s scale) records() cluster.Theme {
	t := s.base(2, 6, "checks.atomic=true")
	t.Races = 0.5
	t.ReadBack = []string{"scan pd-leader record: expect=any", "scan {server} expect=any timeout=" + s.of(0.1)}
	t.Opening = append([]string{"batch {writer} record:k.id record:k.name expect=any", "sleep " + s.of(0.05)}, t.ReadBack...)
	t.Moves = append(s.slowLinks(),
		cluster.Move{Step: "batch {server} record:k.id record:k.name expect=any timeout=" + s.of(0.4), Weight: 20, ReadBack: true})
	return t
}

// uptime replaces one PD leader, which must stop no Server from reading. It
// need not wait for a lease to end, so it has the full one unless told otherwise.
func (s scale) uptime(ownLease bool) cluster.Theme {
	if !ownLease {
		s.bound = promisedBound
	}
	t := s.base(1, 1, "checks.availability=[{nodes: [server-0], max: 0s, hang: "+s.of(0.5)+"}]")
	t.Opening = []string{"put server-1 k0 expect=any", "start register name=probe keys=1 write-rate=0 read=server-0 read-rate=100/s workers=2"}
	t.Closing = []string{"sleep 1s"}
	t.Moves = []cluster.Move{
		{Step: "transfer pd-follower expect=any", Weight: 1, Unless: "replaced", Gives: "replaced"},
		{Step: "kill pd-leader", Weight: 1, Unless: "replaced", Gives: "replaced"},
	}
	return t
}

// graphs creates and drops a graph while both Servers write to it.
func (s scale) graphs() cluster.Theme {
	t := s.base(2, 7, "checks.staleness="+s.bound.String())
	t.Facts = []string{"exists"}
	t.Opening = []string{"create-graph {writer} g expect=any", "sleep " + s.of(0.1), "get {server} g/k expect=any"}
	t.Closing = []string{"heal", "sleep " + s.of(1.15), "get {server} g/k expect=any"}
	t.Moves = []cluster.Move{
		{Step: "create {server} g/k expect=any", Weight: 20},
		{Step: "drop-graph {server} g expect=any", Weight: 12, Needs: "exists", Takes: "exists"},
		{Step: "create-graph {server} g expect=any", Weight: 6, Share: 0.5, Unless: "exists", Gives: "exists"},
		{Step: "delay {server} pd {lag}", Weight: 30, Share: 0.8, Unless: "slow", Gives: "slow"},
	}
	return t
}
