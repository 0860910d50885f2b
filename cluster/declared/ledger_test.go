package declared

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

var serverRole = new(spec.Role)

// ledgerRun sends one operation at a time through a ledger, 10 ns apart, and keeps the history.
type ledgerRun struct {
	*ledger
	ops []*history.Op
	now int64
}

func newLedgerRun(age spec.Age) *ledgerRun {
	return &ledgerRun{ledger: newLedger(spec.Promises{SurviveKill: age, MayBeStale: map[string]time.Duration{"replica": 0}})}
}

// do takes an operation on a node that is named after its role.
func (r *ledgerRun) do(op history.Op) *history.Op {
	r.now += 10
	op.ID, op.Call, op.Return = int64(len(r.ops)+1), r.now, new(r.now+1)
	op.Since, op.Revokes = r.begin(op.Node, op)(op.Outcome, *op.Return)
	r.ops = append(r.ops, &op)
	return &op
}

func (r *ledgerRun) kill() {
	r.now += 10
	r.lose(serverRole, r.now, r.promises.SurviveKill)
	r.do(history.Op{Node: "server", Kind: "restart", Opens: true, Outcome: history.OK})
}

func (r *ledgerRun) findings(t *testing.T) (found []checker.Finding, text string) {
	var lines strings.Builder
	for _, op := range r.ops {
		_ = json.NewEncoder(&lines).Encode(op)
	}
	h, err := history.Read(strings.NewReader(lines.String()), "ledger")
	if err != nil {
		t.Fatal(err)
	}
	checks, _ := checker.ParseChecks([]string{"staleness=catch-up"})
	return checker.Check(t.Context(), h, checker.Options{Checks: checks}).Findings, lines.String()
}

type storedPut struct {
	*history.Op
	// mayBeLost says that a kill came too soon after it.
	mayBeLost bool
}

// valueOf returns the newest put of a key, and the value before that.
func valueOf(puts []*storedPut, key string) (newest *storedPut, before *storedPut) {
	for _, p := range puts {
		if p.Key == key {
			newest, before = p, newest
		}
	}
	return newest, before
}

// The store loses at a kill any of the writes that its file lets it lose, and its replica moves only when it catches up.
func TestTheLedgerRequiresWhatAFilePromisesAndNoMore(t *testing.T) {
	seed, caught := testenv.Seed(t), 0
	for i := range testenv.ByNight(400, 20_000) {
		random := rand.New(rand.NewPCG(seed, uint64(i)))
		age := []spec.Age{0, 25, 45, spec.Never}[i%4]
		r, stored := newLedgerRun(age), map[string][]*storedPut{}
		wrongAnswers := map[*history.Op]*string{}
		for step := range 6 + i%30 {
			key, node := fmt.Sprint("k", random.IntN(2)), []string{"server", "replica"}[random.IntN(2)]
			switch random.IntN(7) {
			case 0, 1:
				put := r.do(history.Op{Node: "server", Kind: history.Put, Key: key, Value: new(fmt.Sprint(step)), Outcome: history.OK})
				stored["server"] = append(stored["server"], &storedPut{Op: put})
			case 2:
				r.do(history.Op{Node: "replica", Kind: history.CatchUp, Outcome: history.OK})
				stored["replica"] = slices.Clone(stored["server"])
			case 3:
				stored["server"] = slices.DeleteFunc(stored["server"], func(p *storedPut) bool {
					tooYoung := r.now+10-*p.Return < int64(age)
					p.mayBeLost = p.mayBeLost || tooYoung
					return tooYoung && random.IntN(3) > 0
				})
				r.kill()
			default:
				get := r.do(history.Op{Node: node, Kind: history.Get, Key: key, Outcome: history.OK})
				newest, before := valueOf(stored[node], key)
				if newest != nil {
					get.Value = newest.Value
				}
				// Only the last get is made wrong, since a later kill may take back what an earlier one was owed.
				clear(wrongAnswers)
				if before != nil && !before.mayBeLost && !newest.mayBeLost && age != spec.Never {
					wrongAnswers[get] = before.Value
				}
			}
			for get, wrong := range wrongAnswers {
				right := get.Value
				get.Value = wrong
				if found, text := r.findings(t); len(found) == 0 {
					t.Fatalf("with an age of %d, the stale operation %d passes:\n%s", age, get.ID, text)
				}
				get.Value, caught = right, caught+1
				clear(wrongAnswers)
			}
		}
		if found, text := r.findings(t); len(found) > 0 {
			t.Fatalf("with an age of %d, in operation %d, %s:\n%s", age, found[0].Op, found[0].Message, text)
		}
	}
	if caught < 100 {
		t.Errorf("only %d losses were tried", caught)
	}
}

func TestWhatEndsTheDoubtOfAKey(t *testing.T) {
	for name, c := range map[string]struct {
		later history.Op
		ends  bool
	}{
		"a put":              {history.Op{Kind: history.Put, Key: "k", Outcome: history.OK}, true},
		"a batch":            {history.Op{Kind: history.Batch, Items: []history.Item{{Key: "k"}}, Outcome: history.OK}, true},
		"an append":          {history.Op{Kind: history.Append, Key: "k", Outcome: history.OK}, false},
		"a put that failed":  {history.Op{Kind: history.Put, Key: "k", Outcome: history.Fail}, false},
		"a put that hung":    {history.Op{Kind: history.Put, Key: "k", Outcome: history.Unknown}, false},
		"a put of other key": {history.Op{Kind: history.Put, Key: "other", Outcome: history.OK}, false},
	} {
		r := newLedgerRun(spec.Never)
		r.do(history.Op{Node: "server", Kind: history.Put, Key: "k", Outcome: history.OK})
		r.kill()
		c.later.Node = "server"
		r.do(c.later)
		scan := r.do(history.Op{Node: "server", Kind: history.Scan, Prefix: "k", Outcome: history.OK})
		if (scan.Since == nil) != c.ends || !slices.Equal(r.ops[1].Revokes, []int64{1}) {
			t.Errorf("after %s, a scan has the since %v; the restart revoked %v", name, scan.Since, r.ops[1].Revokes)
		}
	}
}

func TestAWriteInFlightAtAKillIsRevokedOnceItIsAcknowledged(t *testing.T) {
	l := newLedger(spec.Promises{SurviveKill: 5})
	finish := l.begin("server", history.Op{ID: 7, Kind: history.Put, Key: "k", Call: 10})
	l.lose(serverRole, 100, 5)
	if early := l.takeRevoked(); early != nil {
		t.Errorf("revoked %v before its answer", early)
	}
	if _, revoked := finish(history.OK, 110); !slices.Equal(revoked, []int64{7}) {
		t.Errorf("revoked %v", revoked)
	}
}

func TestAStaleRoleOwesWhatItsBoundOrItsLastCatchUpSays(t *testing.T) {
	for bound, want := range map[time.Duration]int64{0: 10, 5: 25, 100: 10} {
		r := &ledgerRun{ledger: newLedger(spec.Promises{MayBeStale: map[string]time.Duration{"replica": bound}})}
		r.do(history.Op{Node: "replica", Kind: history.CatchUp, Outcome: history.OK})
		r.do(history.Op{Node: "replica", Kind: history.CatchUp, Outcome: history.Fail})
		if get := r.do(history.Op{Node: "replica", Kind: history.Get, Key: "k", Outcome: history.OK}); *get.Since != want {
			t.Errorf("with a bound of %d: since %d, want %d", bound, *get.Since, want)
		}
	}
}
