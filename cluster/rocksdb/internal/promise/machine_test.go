package promise

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/history"
)

func newMachine(config Config) *Machine {
	config.Nodes = []Node{{"primary", Primary, 0}, {"secondary", Secondary, 0}, {"follower", Follower, 100 * time.Millisecond}}
	return New(config)
}

func put(call int64, key string) Write {
	return Write{IDs: []int64{call}, Call: call, Changes: []Change{{Family: familyOf(key), Key: key, Value: fmt.Sprint(call)}}}
}

func withoutWAL(w Write) Write { w.SkipsWAL = true; return w }

// send takes a write to its answer, which comes 1 ns after its call.
func send(m *Machine, w Write, outcome history.Outcome) error {
	pending, err := m.WriteBegan(w)
	if err == nil {
		m.WriteEnded(w.Call+1, pending)
		m.WriteAnswered(w.Call+1, pending, outcome, false)
	}
	return err
}

func reopen(m *Machine, call int64, outcome history.Outcome) (revoked []int64) {
	r := m.OpenBegan(call)
	m.OpenAnswered(call+1, r, outcome)
	return m.Recovered(call+1, r)
}

func primarySince(m *Machine, call int64, key string) int64 {
	return m.Promise(Read{Node: "primary", Call: call}, Key(key)).Since
}

func TestDamageFreezesWhatASecondaryOwesUntilItReopens(t *testing.T) {
	m, fault := newMachine(Config{}), Fault{Node: "primary", Damage: true}
	expect := func(when string, v View, want Promise) {
		t.Helper()
		m.Answered("secondary", v)
		if got := m.Promise(Read{Node: "secondary", Call: 100, View: v}, Keys{}); got != want {
			t.Errorf("%s: got %v, want %v", when, got, want)
		}
	}
	expect("before", View{Opened: 1, CaughtUp: 5}, Promise{Since: 5})
	m.FaultBegan(10, fault)
	expect("caught up during the damage", View{Opened: 1, CaughtUp: 15}, Promise{5, DamagedFile})
	expect("reopened during the damage", View{Opened: 17, CaughtUp: 17}, Promise{0, DamagedFile})
	m.FaultEnded(20, fault)
	expect("caught up after the repair", View{Opened: 17, CaughtUp: 25}, Promise{0, DamagedFile})
	expect("reopened after the repair", View{Opened: 30, CaughtUp: 35}, Promise{Since: 35})
}

func TestNothingIsOwedOnceThePrimaryHasOpenedDamagedData(t *testing.T) {
	for outcome, want := range map[history.Outcome]Promise{history.OK: {0, UnknownLoss}, history.Unknown: {0, UnknownLoss}, history.Fail: {Since: 50}} {
		m, fault := newMachine(Config{}), Fault{Node: "primary", Damage: true, File: "000004.log"}
		m.FaultBegan(10, fault)
		reopen(m, 20, outcome)
		m.FaultEnded(30, fault)
		reopen(m, 40, history.OK)
		if got := m.Promise(Read{Node: "primary", Call: 50}, Keys{}); got != want {
			t.Errorf("after an open that ended as %s: got %v, want %v", outcome, got, want)
		}
	}
}

func TestAFollowerOwesAFlushAfterAnUndisturbedPeriod(t *testing.T) {
	const second = int64(time.Second)
	m, pause := newMachine(Config{}), Fault{Node: "follower"}
	expect := func(when string, call, want int64) {
		t.Helper()
		if got := m.Promise(Read{Node: "follower", Call: call, View: View{Opened: 1, CaughtUp: 1}}, Keys{}).Since; got != want {
			t.Errorf("%s: must see writes until %d; want %d", when, got, want)
		}
	}
	m.Flushed(11*second, 10*second, nil)
	expect("too soon", 12*second, 0)
	expect("in time", 13*second, 10*second)
	m.FaultBegan(20*second, pause)
	m.Flushed(22*second, 21*second, nil)
	m.FaultEnded(30*second, pause)
	expect("just resumed", 30*second, 10*second)
	expect("well after resuming", 32*second, 21*second)
}

func TestAFileExcusesOnlyWhatItCanExplain(t *testing.T) {
	for name, c := range map[string]struct {
		fault Fault
		// during and after say whether a catch-up then promises less.
		during, after, openMayFail bool
	}{
		"IDENTITY":                {Fault{Node: "primary", File: "IDENTITY"}, false, false, true},
		"CURRENT":                 {Fault{Node: "primary", File: "CURRENT"}, true, false, true},
		"a WAL":                   {Fault{Node: "primary", File: "000004.log"}, true, true, true},
		"a follower's link":       {Fault{Node: "follower", File: "000009.sst"}, false, false, false},
		"the bytes behind a link": {Fault{Node: "follower", File: "000009.sst", InPlace: true}, true, true, true},
	} {
		m := newMachine(Config{})
		weakened := func(caughtUp int64) bool {
			return m.Promise(Read{Node: "secondary", Call: caughtUp + 1, View: View{Opened: 1, CaughtUp: caughtUp}}, Keys{}).Excuse != ""
		}
		m.Answered("secondary", View{Opened: 1, CaughtUp: 5})
		c.fault.Damage = true
		m.FaultBegan(10, c.fault)
		during, openMayFail := weakened(15), m.Failed(Failure{Node: "secondary", Call: 17, Task: Opening}) != ""
		m.FaultEnded(20, c.fault)
		after, getMayFail := weakened(25), m.Failed(Failure{Node: "secondary", Call: 26}) != ""
		if during != c.during || after != c.after || openMayFail != c.openMayFail || getMayFail != c.after {
			t.Errorf("%s: weakened %t during and %t after; an open may fail: %t; a get: %t", name, during, after, openMayFail, getMayFail)
		}
	}
}

func TestOnlyAnSSTThatWasPutBackCanBeOutlived(t *testing.T) {
	for file, outlived := range map[string]bool{"000009.sst": true, "000004.log": false, "MANIFEST-000005": false} {
		m, fault := newMachine(Config{}), Fault{Node: "primary", Damage: true, File: file}
		m.Answered("secondary", View{Opened: 1, CaughtUp: 5})
		m.FaultBegan(10, fault)
		during := m.RepairedTables("secondary")
		m.FaultEnded(20, fault)
		m.TablesOutlived("secondary", 30, m.RepairedTables("secondary"))
		p := m.Promise(Read{Node: "secondary", Call: 40, View: View{Opened: 1, CaughtUp: 30}}, Keys{})
		if during != nil || (p.Since == 30) != outlived {
			t.Errorf("%s: %v are repaired while it is hidden, and the promise after is %v", file, during, p)
		}
	}
}

func TestEachFailureGetsTheExcuseThatExplainsIt(t *testing.T) {
	failCalls := func(m *Machine) {
		m.FaultBegan(10, Fault{Node: "primary", FailsCalls: true})
		m.FaultEnded(20, Fault{Node: "primary", FailsCalls: true})
	}
	reopened := func(m *Machine) { failCalls(m); m.Answered("primary", View{Opened: 25}) }
	cut := func(m *Machine) { m.PowerCut(10, []string{"000004.log"}, false) }
	failSetup := func(m *Machine) { m.Failed(Failure{Node: "primary", Call: 10, Task: SettingUp}) }
	for name, c := range map[string]struct {
		config  Config
		before  func(*Machine)
		failure Failure
		want    Excuse
	}{
		"no fault":                           {Config{}, func(*Machine) {}, Failure{Task: SettingUp}, ""},
		"a conflict":                         {Config{}, func(*Machine) {}, Failure{Own: Conflict}, Conflict},
		"after an error":                     {Config{}, failCalls, Failure{Own: Conflict}, InjectedError},
		"an open after an error":             {Config{}, failCalls, Failure{Task: Opening}, ""},
		"after an error and an open":         {Config{}, reopened, Failure{}, ""},
		"an open after a cut":                {Config{}, cut, Failure{Task: Opening}, ""},
		"a strict open after a cut":          {Config{RefusesTornWAL: true}, cut, Failure{Task: Opening}, TornWAL},
		"a get on a strict, open primary":    {Config{RefusesTornWAL: true}, cut, Failure{}, ""},
		"a commit after a cut":               {Config{TwoPhase: true}, cut, Failure{Task: SettingUp}, FailedSetup},
		"a put to a family that is not made": {Config{}, failSetup, Failure{NotSent: true}, FailedSetup},
		"a put that reached RocksDB":         {Config{}, failSetup, Failure{}, ""},
	} {
		m := newMachine(c.config)
		c.before(m)
		c.failure.Node, c.failure.Call = "primary", 30
		if got := m.Failed(c.failure); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestThePrimaryDoesNotOweAWriteInFlight(t *testing.T) {
	m := newMachine(Config{})
	w, _ := m.WriteBegan(put(5, "ab"))
	for keys, want := range map[Keys]int64{Key("ab"): 5, {Prefix: "a"}: 5, Key("a"): 7, {Prefix: "b"}: 7, {Upper: "ab"}: 7, {Lower: "ab"}: 5} {
		if got := m.Visible(keys, 7); got != want {
			t.Errorf("%v must see writes until %d; want %d", keys, got, want)
		}
	}
	m.WriteEnded(9, w)
	if m.Visible(Keys{}, 10) != 10 {
		t.Error("a write that has ended still counts")
	}
}

func TestALaterPutEndsTheExcuseOfALostWriteButAnAppendDoesNot(t *testing.T) {
	for appends, want := range map[bool]int64{false: 40, true: 10} {
		m := newMachine(Config{})
		_ = send(m, withoutWAL(put(10, "k")), history.OK)
		if revoked := reopen(m, 20, history.OK); !slices.Equal(revoked, []int64{10}) {
			t.Errorf("revoked %v", revoked)
		}
		later := put(30, "k")
		later.Appends = appends
		_ = send(m, later, history.OK)
		if got := primarySince(m, 40, "k"); got != want {
			t.Errorf("appends %t: must see writes until %d; want %d", appends, got, want)
		}
	}
}

func TestAFollowerOwesAFlushedWriteThatSkippedTheWAL(t *testing.T) {
	m := newMachine(Config{})
	_ = send(m, withoutWAL(put(10, "k")), history.OK)
	m.Flushed(30, 20, nil)
	if got := m.Promise(Read{Node: "follower", Call: 50, View: View{Opened: 40, CaughtUp: 40}}, Key("k")).Since; got != 20 {
		t.Errorf("it must see writes until %d", got)
	}
}

func TestWritesThatRaceAnOpenOrACutAreNotOwed(t *testing.T) {
	m := newMachine(Config{LosesUnsynced: true})
	m.OpenBegan(10)
	_ = send(m, withoutWAL(put(20, "during the open")), history.OK)
	w, _ := m.WriteBegan(put(30, "answered after the cut"))
	if got := primarySince(m, 35, "during the open"); got != 20 {
		t.Errorf("while it opens, the primary must see writes until %d", got)
	}
	m.PowerCut(40, nil, false)
	m.WriteEnded(50, w)
	m.WriteAnswered(50, w, history.OK, false)
	if got := primarySince(m, 60, "answered after the cut"); got != 30 {
		t.Errorf("after the cut, the primary must see writes until %d", got)
	}
}

func TestAHoleIsLegalOnlyBetweenTwoPartlyKeptWALs(t *testing.T) {
	for wals, want := range map[int][]int64{1: nil, 2: {10, 20}} {
		m := newMachine(Config{LosesUnsynced: true})
		_ = send(m, put(10, "lost"), history.OK)
		_ = send(m, put(20, "kept"), history.OK)
		m.PowerCut(30, []string{"000004.log", "000007.log"}[:wals], true)
		r := m.OpenBegan(40)
		m.OpenAnswered(50, r, history.OK)
		r.Search(func(key string) *string { return map[string]*string{"kept": new("20")}[key] })
		if got := m.Recovered(50, r); !slices.Equal(got, want) {
			t.Errorf("with %d WALs: revoked %v, want %v", wals, got, want)
		}
	}
}

func TestARestoredPrimaryOwesWhatItsCopyHad(t *testing.T) {
	for flushed, want := range map[bool]int64{true: 20, false: 10} {
		m := newMachine(Config{Restores: true})
		_ = send(m, withoutWAL(put(10, "k")), history.OK)
		copied := m.Copied(Copy{ID: 20, Source: Read{Node: "primary", Call: 20}, Flushed: flushed})
		reopen(m, 30, history.OK)
		if got := m.Promise(Read{Node: "primary", Call: 30, Moment: copied}, Keys{}).Since; got != want {
			t.Errorf("flushed %t: the copy must have writes until %d; want %d", flushed, got, want)
		}
		if keys := m.Restored(31, 30); !slices.Equal(keys, []string{"k"}) || primarySince(m, 40, "k") != 40 {
			t.Errorf("flushed %t: the restore sets %v, and owes writes until %d", flushed, keys, primarySince(m, 40, "k"))
		}
	}
}

func TestAStateSaysNothingOfAFamilyThatWasDroppedLater(t *testing.T) {
	m := newMachine(Config{DroppedFamilies: []string{"b"}})
	_ = send(m, put(1, "b:k"), history.OK)
	_ = send(m, put(3, "k"), history.OK)
	m.DropBegan("b")
	m.DropEnded(10, "b")
	if keys := m.KeysOf("b"); !slices.Equal(keys, []string{"b:k"}) {
		t.Errorf("the drop deletes %v", keys)
	}
	for read, want := range map[Read]bool{
		{Node: "primary"}: true, {Node: "primary", Moment: Moment{ID: 1, At: 5}}: false,
		{Node: "secondary", View: View{Opened: 5}}: false, {Node: "secondary", View: View{Opened: 15}}: true,
	} {
		if got := m.Follows(read, "b", true); got != want {
			t.Errorf("%+v follows it: %t", read, got)
		}
	}
}

func TestASingleDeleteIsDefinedOnlyAfterOneCertainPut(t *testing.T) {
	for name, c := range map[string]struct {
		before  func(*Machine)
		defined bool
	}{
		"one put":      {func(*Machine) {}, true},
		"two puts":     {func(m *Machine) { _ = send(m, put(20, "k"), history.OK) }, false},
		"another key":  {func(m *Machine) { _ = send(m, put(20, "other"), history.Unknown) }, true},
		"a clean open": {func(m *Machine) { reopen(m, 20, history.OK) }, true},
		"a lossy open": {func(m *Machine) { _ = send(m, withoutWAL(put(15, "other")), history.OK); reopen(m, 20, history.OK) }, false},
	} {
		m := newMachine(Config{SingleDeletes: true})
		_ = send(m, put(10, "k"), history.OK)
		c.before(m)
		err := send(m, Write{Call: 30, Changes: []Change{{Key: "k", Delete: true, Single: true}}}, history.OK)
		if (err == nil) != c.defined {
			t.Errorf("after %s: %v", name, err)
		}
	}
}

func TestACommitRequiresWhatWasGuardedOrReadFromTheSnapshotAndWritten(t *testing.T) {
	txn := NewTransaction(Moment{ID: 1})
	txn.Read("guarded", new("1"), true)
	txn.Read("only read", new("2"), false)
	txn.Read("read and written", new("3"), false)
	txn.Wrote([]Change{{Key: "read and written", Delete: true}})
	txn.Saved()
	txn.Read("undone", nil, true)
	txn.Wrote([]Change{{Key: "only read", Value: "4"}})
	txn.RolledBack()
	unchanged, own := txn.Unchanged(), txn.Own(Keys{})
	if len(unchanged) != 2 || *unchanged["guarded"] != "1" || *unchanged["read and written"] != "3" || txn.HasSavePoint() {
		t.Errorf("the commit requires %v", unchanged)
	}
	if !slices.Equal(own, []history.Item{{Key: "read and written"}}) {
		t.Errorf("its own writes are %v", own)
	}
}

// BenchmarkLoad is a put and a get, from several workers, with a flush now and then.
func BenchmarkLoad(b *testing.B) {
	for _, mode := range []string{"plain", "no-wal", "power-cuts"} {
		b.Run(mode, func(b *testing.B) {
			m, start := newMachine(Config{LosesUnsynced: mode == "power-cuts"}), time.Now()
			b.RunParallel(func(pb *testing.PB) {
				for i := 0; pb.Next(); i++ {
					key := fmt.Sprint(i % 1000)
					w := put(int64(time.Since(start)), key)
					w.SkipsWAL = mode == "no-wal"
					_ = send(m, w, history.OK)
					primarySince(m, m.Visible(Key(key), w.Call+2), key)
					if i%10_000 == 0 {
						m.Flushed(w.Call+3, w.Call+2, nil)
					}
				}
			})
		})
	}
}
