package rocksdb

import (
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
)

func promisesAt(t *testing.T, clock *int64) *promises {
	p := &plan{settings: settings{Secondaries: 1, Followers: 1}, options: new(options.Plan)}
	if err := p.addMembers(); err != nil {
		t.Fatal(err)
	}
	return newPromises(func() int64 { return *clock }, p)
}

func TestDamageFreezesWhatASecondaryOwesUntilItReopens(t *testing.T) {
	var clock int64
	ps := promisesAt(t, &clock)
	expect := func(when string, v node.View, want int64) {
		t.Helper()
		ps.saw("secondary-0", v)
		if got, _ := ps.since("secondary-0", v, 100); got != want {
			t.Errorf("%s: must see writes until %d; want %d", when, got, want)
		}
	}
	expect("before", node.View{Opened: 1, CaughtUp: 5}, 5)
	clock = 10
	over := ps.disturb(cluster.Disturbance{Node: primary, Damage: true})
	expect("caught up during the damage", node.View{Opened: 1, CaughtUp: 15}, 5)
	expect("reopened during the damage", node.View{Opened: 17, CaughtUp: 17}, 0)
	clock = 20
	over()
	expect("caught up after the repair", node.View{Opened: 17, CaughtUp: 25}, 0)
	expect("reopened after the repair", node.View{Opened: 30, CaughtUp: 35}, 35)
}

func TestAFollowerOwesAFlushAfterAnUndisturbedPeriod(t *testing.T) {
	const second = int64(time.Second)
	clock := 11 * second
	ps := promisesAt(t, &clock)
	expect := func(when string, call, want int64) {
		t.Helper()
		if got, _ := ps.since("follower-0", node.View{Opened: 1, CaughtUp: 1}, call); got != want {
			t.Errorf("%s: must see writes until %d; want %d", when, got, want)
		}
	}
	ps.flushed(10*second, nil)
	expect("too soon", 12*second, 0)
	expect("in time", 13*second, 10*second)
	clock = 20 * second
	over := ps.disturb(cluster.Disturbance{Node: "follower-0"})
	clock = 22 * second
	ps.flushed(21*second, nil)
	clock = 30 * second
	over()
	expect("just resumed", 30*second, 10*second)
	expect("well after resuming", 32*second, 21*second)
}

func TestAFileExcusesOnlyWhatItCanExplain(t *testing.T) {
	for name, c := range map[string]struct {
		fault cluster.Disturbance
		// during and after say whether a catch-up then promises less.
		during, after, openMayFail bool
	}{
		"IDENTITY":                {cluster.Disturbance{Node: primary, File: "IDENTITY"}, false, false, true},
		"CURRENT":                 {cluster.Disturbance{Node: primary, File: "CURRENT"}, true, false, true},
		"a WAL":                   {cluster.Disturbance{Node: primary, File: "000004.log"}, true, true, true},
		"a follower's link":       {cluster.Disturbance{Node: "follower-0", File: "000009.sst"}, false, false, false},
		"the bytes behind a link": {cluster.Disturbance{Node: "follower-0", File: "000009.sst", InPlace: true}, true, true, true},
	} {
		clock := int64(10)
		ps := promisesAt(t, &clock)
		ps.saw("secondary-0", node.View{Opened: 1, CaughtUp: 5})
		c.fault.Damage = true
		over := ps.disturb(c.fault)
		_, during := ps.since("secondary-0", node.View{Opened: 1, CaughtUp: 15}, 16)
		openMayFail := ps.mayFail("secondary-0", node.Request{Action: node.Open, At: 17})
		clock = 20
		over()
		_, after := ps.since("secondary-0", node.View{Opened: 1, CaughtUp: 25}, 26)
		getMayFail := ps.mayFail("secondary-0", node.Request{Action: node.Get, At: 26})
		if during != c.during || after != c.after || openMayFail != c.openMayFail || getMayFail != c.after {
			t.Errorf("%s: weakened %t during and %t after; an open may fail: %t; a get: %t", name, during, after, openMayFail, getMayFail)
		}
	}
}

func TestOnlyAnSSTThatWasPutBackCanBeOutlived(t *testing.T) {
	for file, want := range map[string]int{"000009.sst": 1, "000004.log": 0, "MANIFEST-000005": 0} {
		clock := int64(10)
		ps := promisesAt(t, &clock)
		ps.saw("secondary-0", node.View{Opened: 1, CaughtUp: 5})
		over := ps.disturb(cluster.Disturbance{Node: primary, Damage: true, File: file})
		during := ps.repairedTables("secondary-0")
		over()
		if after := ps.repairedTables("secondary-0"); during != nil || len(after) != want {
			t.Errorf("%s: %v while it is hidden, and %v after", file, during, after)
		}
	}
}
