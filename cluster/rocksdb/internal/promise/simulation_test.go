package promise

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/history"
)

// This file is a simulated harness. It drives the store at random, tells the machine, and records a history.

var (
	simulatedKeys  = []string{"a", "ab", "b:a"}
	simulatedNodes = []Node{{"primary", Primary, 0}, {"secondary", Secondary, 0}, {"reader", Reader, 0}, {"follower", Follower, time.Millisecond}}
)

// replica is a node other than the primary, a snapshot or a copy.
type replica struct {
	state  state
	view   View
	moment Moment
	// stuck says that the node has met a damaged file, and will not catch up again.
	stuck bool
}

// wrongAnswer is what a get would have returned, had the store lost a write that it promised.
type wrongAnswer struct {
	get   *history.Op
	value *string
	// lost is the operation of that write.
	lost int64
}

type simulation struct {
	*rand.Rand
	store
	machine *Machine
	now     int64
	ops     []*history.Op
	// yield lets other operations run, if overlaps is set.
	yield    func()
	overlaps bool

	// life counts the primary's ends, and cuts the power cuts, which no call outlives. down says that it does not answer, and readOnly that a write has met an error.
	life, cuts     int
	down, readOnly bool
	// writing is RocksDB's write lock, and recovering lets one restart run at a time.
	writing, recovering, damaged bool
	replicas                     map[string]*replica
	snapshot, copied             *replica
	// flushedByStep has the records that a flush step has put in the default family's tables.
	flushedByStep map[*record]bool
	wrongAnswers  []wrongAnswer
}

// simulate runs some operations, of which up to inFlight overlap.
func simulate(random *rand.Rand, operations, inFlight int) *simulation {
	s := &simulation{Rand: random, replicas: map[string]*replica{}, flushedByStep: map[*record]bool{}, now: 1, overlaps: inFlight > 1}
	config := Config{
		Nodes: simulatedNodes, ManualWAL: s.oneIn(3), KeepsOldWALs: s.oneIn(4), SkipsDamagedRecords: s.oneIn(6), LosesUnsynced: !s.oneIn(3),
	}
	s.store, s.machine = store{Config: config, file: 1, firstLive: 1}, New(config)
	for _, n := range simulatedNodes[1:] {
		s.openReplica(n.Name)
	}
	// Each run takes only some of the steps, so that rare sequences of those come up.
	steps := []func(){s.write, s.write, s.write, s.read, s.read, s.read, s.catchUp}
	for _, step := range []func(){
		s.flushStep, s.flushWALStep, s.restart, s.restart, s.switchWAL, s.sleep, s.takeSnapshot, s.checkpoint, s.reopenReplica, s.damage,
	} {
		if !s.oneIn(3) {
			steps = append(steps, step)
		}
	}
	var running []func() (struct{}, bool)
	var yields []func()
	for operations > 0 || len(running) > 0 {
		i := s.IntN(inFlight)
		if i >= len(running) && operations > 0 {
			operations--
			i = len(running)
			step := pick(s, steps...)
			var yield func(struct{}) bool
			next, _ := iter.Pull(func(y func(struct{}) bool) { yield = y; step() })
			running, yields = append(running, next), append(yields, func() { yield(struct{}{}) })
		}
		i %= len(running)
		s.yield = yields[i]
		if _, more := running[i](); !more {
			running, yields = slices.Delete(running, i, i+1), slices.Delete(yields, i, i+1)
		}
	}
	return s
}

func (s *simulation) oneIn(n int) bool { return s.IntN(n) == 0 }

func pick[T any](s *simulation, list ...T) T { return list[s.IntN(len(list))] }

func (s *simulation) tick() int64 { s.now++; return s.now }

func (s *simulation) begin(node string, kind history.Kind) *history.Op {
	op := &history.Op{ID: int64(len(s.ops) + 1), Node: node, Kind: kind, Call: s.tick()}
	s.ops = append(s.ops, op)
	return op
}

func (s *simulation) end(op *history.Op, outcome history.Outcome) {
	op.Return, op.Outcome = new(s.tick()), outcome
}

// onPrimary sends a call to the primary, which does its work between writes. It reports whether the call was answered.
func (s *simulation) onPrimary(work func()) bool {
	cuts := s.cuts
	s.yield()
	for s.writing {
		s.yield()
	}
	answered := s.cuts == cuts && !s.down && !s.readOnly
	if answered {
		work()
	}
	return answered
}

func outcomeOf(worked bool) history.Outcome {
	if worked {
		return history.OK
	}
	return history.Fail
}

// rangeStart gives ranges that differ only where operations overlap. Beside a lost range delete,
// a narrower one is not required of a key that has had no write of its own since.
func (s *simulation) rangeStart() string {
	if s.overlaps {
		return pick(s, "a", "aa")
	}
	return "a"
}

func (s *simulation) drawWrite(op *history.Op) Write {
	w := Write{IDs: []int64{op.ID}, Call: op.Call, SkipsWAL: s.oneIn(4)}
	w.Sync = !w.SkipsWAL && s.oneIn(4)
	if s.oneIn(10) {
		op.Kind, op.Lower, op.Upper, op.Except = history.DeleteRange, s.rangeStart(), "c", []string{"b:"}
		w.Changes = []Change{{Family: "default", Key: op.Lower, End: op.Upper, Delete: true}}
		return w
	}
	first := s.IntN(len(simulatedKeys))
	for _, key := range simulatedKeys[first:min(first+pick(s, 1, 1, 2), len(simulatedKeys))] {
		c, item := Change{Family: familyOf(key), Key: key, Delete: s.oneIn(8)}, history.Item{Key: key}
		if !c.Delete {
			c.Value = fmt.Sprint(op.ID)
			item.Value = &c.Value
		}
		w.Changes, op.Items = append(w.Changes, c), append(op.Items, item)
	}
	if len(w.Changes) == 1 && s.oneIn(10) {
		w.Ingested, w.SkipsWAL, w.Sync = true, false, false
	}
	return w
}

func (s *simulation) write() {
	op := s.begin("primary", history.Batch)
	write := s.drawWrite(op)
	pending, _ := s.machine.WriteBegan(write)
	outcome, libraryError := history.Fail, false
	s.onPrimary(func() {
		life, r := s.life, s.log(write)
		s.writing = true
		s.yield()
		s.writing = false
		libraryError = s.life == life && s.LosesUnsynced && r.written && !write.Sync && s.oneIn(20)
		s.readOnly = s.readOnly || libraryError
		if s.life != life || libraryError {
			outcome, r.excused = history.Unknown, true
			return
		}
		outcome, r.inMemory = history.OK, true
	})
	s.yield()
	s.machine.WriteEnded(s.tick(), pending)
	s.machine.WriteAnswered(s.tick(), pending, outcome, libraryError)
	s.yield()
	s.end(op, outcome)
}

func (s *simulation) flushStep() {
	op, flushed := s.begin("primary", "flush"), pick(s, families, families[:1], families[1:])
	worked := s.onPrimary(func() {
		s.flush(flushed)
		for _, r := range s.records {
			s.flushedByStep[r] = s.flushedByStep[r] || flushed[0] == "default" && r.inTable["default"]
		}
	})
	s.yield()
	if worked {
		s.machine.Flushed(s.tick(), op.Call, flushed)
	}
	s.end(op, outcomeOf(worked))
}

func (s *simulation) flushWALStep() {
	op := s.begin("primary", "flush-wal")
	worked := s.onPrimary(func() { s.flushWAL(false) })
	s.yield()
	if worked {
		s.machine.WALFlushed(s.tick(), op.Call)
	}
	s.end(op, outcomeOf(worked))
}

// restart kills the primary or cuts the power, and opens the nodes again.
func (s *simulation) restart() {
	if s.recovering || s.damaged {
		return
	}
	s.recovering, s.down, s.readOnly, s.snapshot = true, true, false, nil
	s.life++
	s.kill()
	cut, inOrder := s.LosesUnsynced && !s.oneIn(3), false
	if cut {
		inOrder = s.powerCut()
	}
	if s.oneIn(3) {
		s.write() // It fails, since the primary is down.
	}
	op := s.begin("primary", "reopen")
	op.Opens = true
	recovery := s.machine.OpenBegan(s.tick())
	s.yield()
	if cut {
		s.excuseAfterCut(inOrder)
	}
	s.open()
	s.down = false
	s.yield()
	s.machine.OpenAnswered(s.tick(), recovery, history.OK)
	recovery.Search(s.inMemory().get)
	op.Revokes = s.machine.Recovered(s.tick(), recovery)
	s.end(op, history.OK)
	for _, n := range simulatedNodes[1:] {
		if cut {
			s.openReplica(n.Name)
		}
	}
	s.recovering = false
}

// powerCut reports whether writes may be lost only from the end.
func (s *simulation) powerCut() (inOrder bool) {
	partial := s.oneIn(2)
	var names []string
	for _, file := range s.cutPower(func() bool { return partial && !s.oneIn(4) }) {
		names = append(names, fmt.Sprintf("%06d.log", file))
	}
	clear(s.replicas)
	s.cuts++
	s.machine.PowerCut(s.tick(), names, partial)
	return !s.SkipsDamagedRecords && (!partial || len(names) < 2)
}

// excuseAfterCut excuses the writes that were not durable, but for those in the WAL before one that the primary still shows.
func (s *simulation) excuseAfterCut(inOrder bool) {
	survivors, laterShown := s.inFiles(), false
	for _, r := range slices.Backward(s.records) {
		if r.excused || r.isSafe(r.safeFromCut) {
			continue
		}
		ordered := inOrder && r.file >= s.firstLive
		r.excused = !ordered || !laterShown
		if !r.excused {
			promiseAll(r.safeFromCut)
		}
		laterShown = laterShown || ordered && slices.ContainsFunc(r.changes, func(c Change) bool {
			i := survivors.newest(c.Key)
			return !c.Delete && i >= 0 && survivors[i].record == r
		})
	}
}

func (s *simulation) followerState() state {
	return s.inTables(func(r *record, _ string) bool { return s.flushedByStep[r] })
}

func (s *simulation) openReplica(node string) {
	op := s.begin(node, "reopen")
	op.Opens = true
	r := &replica{state: s.inFiles(), view: View{Opened: op.Call, CaughtUp: op.Call}, stuck: s.damaged}
	switch {
	case node == "reader" && s.copied != nil && s.oneIn(2):
		r.state, r.moment = s.copied.state, s.copied.moment
	case node == "reader":
		r.moment = Moment{ID: op.ID, At: op.Call}
	case node == "follower":
		r.state = s.followerState()
	}
	if r.stuck && (s.copied == nil || r.moment != s.copied.moment) {
		r.state = nil
	}
	s.replicas[node] = r
	s.machine.Answered(node, r.view)
	s.end(op, history.OK)
}

func (s *simulation) reopenReplica() {
	if node := pick(s, "secondary", "reader", "reader", "follower"); s.replicas[node] != nil {
		s.openReplica(node)
	}
}

func (s *simulation) catchUp() {
	op := s.begin("secondary", history.CatchUp)
	s.yield()
	r := s.replicas["secondary"]
	if r != nil {
		if !r.stuck {
			r.state = s.inFiles()
		}
		r.view.CaughtUp = max(r.view.CaughtUp, op.Call)
		s.machine.Answered("secondary", r.view)
	}
	s.end(op, outcomeOf(r != nil))
}

// sleep lasts long enough for the follower to refresh.
func (s *simulation) sleep() {
	if r := s.replicas["follower"]; r != nil {
		if !r.stuck {
			r.state = s.followerState()
		}
		s.now += int64(2 * time.Second)
	}
}

// damage hides a table for a moment. Each node that is open by its end stays behind until it opens again.
func (s *simulation) damage() {
	if s.recovering || s.damaged || !s.oneIn(4) {
		return
	}
	fault := Fault{Node: "primary", Damage: true, File: "000009.sst"}
	s.machine.FaultBegan(s.tick(), fault)
	s.damaged = true
	for _, r := range s.replicas {
		r.stuck = true
	}
	s.yield()
	s.damaged = false
	s.machine.FaultEnded(s.tick(), fault)
}

func (s *simulation) takeSnapshot() {
	op := s.begin("primary", "snapshot")
	r := &replica{moment: Moment{ID: op.ID, At: s.machine.Visible(Keys{}, op.Call)}}
	s.end(op, outcomeOf(s.onPrimary(func() { r.state, s.snapshot = s.inMemory(), r })))
}

func (s *simulation) checkpoint() {
	op, r := s.begin("primary", "checkpoint"), &replica{}
	made := Copy{ID: op.ID, Source: Read{Node: "primary", Call: s.machine.Visible(Keys{}, op.Call)}, Flushed: s.oneIn(2)}
	worked := s.onPrimary(func() {
		r.state = s.inFiles()
		if made.Flushed {
			r.state = s.inMemory()
		}
	})
	s.yield()
	if worked {
		r.moment, s.copied = s.machine.Copied(made), r
		// The copy owes what had not been excused by now, whatever happens later.
		for i, p := range r.state {
			r.state[i].record = &record{id: p.id, excused: p.excused}
		}
	}
	s.end(op, outcomeOf(worked))
}

func (s *simulation) read() {
	node := pick(s, "primary", "primary", "secondary", "secondary", "reader", "follower")
	op, key := s.begin(node, pick(s, history.Get, history.Get, history.Scan)), pick(s, simulatedKeys...)
	keys := Key(key)
	switch {
	case op.Kind == history.Scan:
		op.Prefix = pick(s, "", "a", "b:")
		if node == "follower" {
			op.Prefix = "a"
		}
		keys = Keys{Prefix: op.Prefix}
	case node == "follower":
		keys = Key(pick(s, simulatedKeys[:2]...))
	}
	read := Read{Node: node, Call: op.Call}
	if node == "primary" {
		read.Call = s.machine.Visible(keys, op.Call)
	}
	s.yield()
	source := s.replicas[node]
	switch {
	case node != "primary" || s.down:
	case s.snapshot != nil && s.oneIn(3):
		source = s.snapshot
	default:
		source = &replica{state: s.inMemory()}
	}
	if source == nil {
		op.Key = key
		s.end(op, history.Fail)
		return
	}
	read.View, read.Moment = source.view, source.moment
	s.answer(op, keys, source)
	s.yield()
	p := s.machine.Promise(read, keys)
	op.Since, op.AsOf, op.Excused = &p.Since, read.Moment.ID, p.Excuse != ""
	s.end(op, history.OK)
}

func (s *simulation) answer(op *history.Op, keys Keys, source *replica) {
	if op.Kind == history.Scan {
		for _, key := range simulatedKeys {
			if value := source.state.get(key); value != nil && strings.HasPrefix(key, op.Prefix) {
				op.Items = append(op.Items, history.Item{Key: key, Value: value})
			}
		}
		return
	}
	op.Key, op.Value = keys.Prefix, source.state.get(keys.Prefix)
	// A follower owes nothing for a while, and a reader that opened a copy beside damage is excused.
	i := source.state.newest(op.Key)
	if i < 0 || !source.state[i].owed || source.state[i].excused || source.stuck && op.Node != "secondary" {
		return
	}
	if value := source.state[:i].get(op.Key); value != nil || op.Value != nil {
		s.wrongAnswers = append(s.wrongAnswers, wrongAnswer{op, value, source.state[i].id})
	}
}
