package pd

import (
	"maps"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

const testWindow = 200 * time.Millisecond

// receiver is the far end of an outbox, on a clock of the test's own.
type receiver struct {
	out *outbox
	now time.Time
	// committed and heard are each graph's latest revision, at PD and here.
	committed, heard map[string]uint64
	lastFrame        map[string]time.Time
	// expected has, for each echo that awaits its Alive, what was committed before it.
	expected []map[string]uint64
}

func (r *receiver) drain(t *rapid.T) {
	for {
		message, _ := r.out.take(r.now)
		if message == nil {
			return
		}
		if f := message.Frame; f != nil {
			if gap := r.now.Sub(r.lastFrame[f.Graph]); gap < testWindow || f.From != r.heard[f.Graph] {
				t.Fatalf("%+v came %s after the frame for revision %d", f, gap, r.heard[f.Graph])
			}
			r.lastFrame[f.Graph], r.heard[f.Graph] = r.now, f.Rev
			continue
		}
		for graph, rev := range r.expected[0] {
			if r.heard[graph] < rev {
				t.Fatalf("an Alive overtook revision %d of %s", rev, graph)
			}
		}
		r.expected = r.expected[1:]
	}
}

func TestFramesKeepTheirWindowAndPrecedeAlives(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		r := &receiver{
			out: newOutbox(testWindow, ""), now: time.Unix(1, 0),
			committed: map[string]uint64{}, heard: map[string]uint64{}, lastFrame: map[string]time.Time{},
		}
		var rev uint64
		t.Repeat(map[string]func(*rapid.T){
			"commit": func(t *rapid.T) {
				graph := rapid.StringMatching(`[ab]`).Draw(t, "graph")
				rev++
				r.out.merge(wire.Frame{Graph: graph, From: r.committed[graph], Rev: rev})
				r.committed[graph] = rev
			},
			"echo": func(*rapid.T) {
				r.out.alive(wire.Echo{})
				r.expected = append(r.expected, maps.Clone(r.committed))
			},
			"wait": func(t *rapid.T) {
				r.now = r.now.Add(time.Duration(rapid.IntRange(1, 250).Draw(t, "ms")) * time.Millisecond)
			},
			"send": r.drain,
		})
		r.now = r.now.Add(testWindow)
		r.drain(t)
		if len(r.expected) > 0 || !maps.Equal(r.heard, r.committed) {
			t.Fatalf("a window later, %d Alives are held, and %v was sent of %v", len(r.expected), r.heard, r.committed)
		}
	})
}

func TestThousandChangesInTenSecondsTake51Frames(t *testing.T) {
	out, frames, keys := newOutbox(testWindow, ""), 0, 0
	for ms := range 11_000 {
		if ms%10 == 0 && ms < 10_000 {
			out.merge(wire.Frame{Graph: home, Rev: uint64(ms), Keys: []string{strconv.Itoa(ms)}})
		}
		if message, _ := out.take(time.UnixMilli(int64(ms))); message != nil {
			frames, keys = frames+1, keys+len(message.Frame.Keys)
		}
	}
	if frames != 51 || keys != 1000 {
		t.Errorf("%d frames with %d keys", frames, keys)
	}
}

func TestSenderTellsOnlyOpenGraphsAndOwnsUpToAGap(t *testing.T) {
	m := newMachine()
	m.become(wire.Creating, wire.Live)
	s, out := newSender(m.state), newOutbox(0, "")
	s.register(out, []string{"g"})
	next := func() *wire.Down {
		s.reach(m.index)
		message, _ := out.take(time.Now())
		return message
	}
	m.run(command{Txn: m.txn(home, put(home, "k", "1"))})
	if message := next(); message != nil {
		t.Errorf("sent %+v, for a graph that is not open", message.Frame)
	}
	rev := m.run(command{Txn: m.txn("g", put("g", "k", "1"))}).Record.Rev
	for range ringSize {
		m.ring.add(wire.Frame{})
	}
	if message := next(); message == nil || !message.Frame.Gap || message.Frame.Rev != rev {
		t.Errorf("after the ring overflowed it sent %+v, want a gap up to %d", message, rev)
	}
}
