package checker

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/checker/internal/isolation"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
)

const (
	checkIsolation   = "isolation"
	isolationAnomaly = "isolation-anomaly"
)

var isolationCheck = check{
	name:           checkIsolation,
	help:           "transactions keep a LEVEL: read-committed, snapshot, serializable or strict-serializable",
	finds:          []findingKind{{isolationAnomaly, "did not isolate the transactions on %s"}},
	nothingToJudge: "no committed transaction met another's append",
	unlistedIfIdle: true,
	parse:          parseIsolation,
}

// Edge says why one transaction of a Finding's cycle must come before the next.
type Edge struct {
	// From and To are the ids of the two. The finding calls the From of its first edge T1, and so on.
	From int64 `json:"from"`
	To   int64 `json:"to"`
	// Kind is write-write, write-read, read-write or real-time. The last has no Key.
	Kind string `json:"kind"`
	Key  string `json:"key,omitempty"`
	Text string `json:"text"`
}

// maxEdges is the most that a finding shows of a cycle.
const maxEdges = 100

// anomalyMeanings has the usual words for Adya's names.
var anomalyMeanings = map[isolation.Name]string{
	isolation.G0: "write cycle", isolation.G1a: "aborted read", isolation.G1b: "intermediate read", isolation.G1c: "circular information flow",
	isolation.GSingle: "read skew", isolation.GNonadjacent: "long fork", isolation.G2Item: "write skew",
}

func parseIsolation(c *check, value string) (err error) {
	levels := history.IsolationLevels
	c.value, err = spell.Pick("level", cmp.Or(scalar(value), isolation.Serializable.String()), levels...)
	c.judge = func(r *run, t *checkState) {
		r.judgeIsolation(t, isolation.ReadCommitted+isolation.Level(slices.Index(levels, c.value)))
	}
	return err
}

func (c *run) judgeIsolation(t *checkState, level isolation.Level) {
	report := c.analyzeLists(t)
	if report == nil {
		return
	}
	for i, op := range c.txnOps {
		if r := c.h.Row(int(op)); report.Judged[i] && !r.Audit() && r.Outcome() == history.OK {
			t.judged.add(op)
		}
	}
	// The lists check reports some of what breaks a level.
	t.violated, t.keeps = report.Keeps < level, report.Keeps.String()
	keeps := "The strongest level that the history keeps is " + t.keeps
	if report.Keeps == isolation.None {
		keeps = "The history keeps no level of isolation"
	}
	for _, a := range report.Anomalies {
		if a.Breaks > level || kindOfAnomaly[a.Name] != "" {
			continue
		}
		e, name := &c.reportAnomaly(t, isolationAnomaly, a, false).example, string(a.Name)
		if meaning := anomalyMeanings[a.Name]; meaning != "" {
			name += " (" + meaning + ")"
		}
		e.anomaly, e.message = string(a.Name), fmt.Sprintf("%s: %s. %s", name, e.message, keeps)
	}
}

func (c *run) cycleExample(a *isolation.Anomaly) (e example) {
	n := len(a.Cycle)
	e.message = fmt.Sprintf("each of %d transactions must come before the next, and the last before the first", n)
	if a.Name == isolation.LostUpdate {
		e.message = fmt.Sprintf("two transactions read %s in the same state, and both appended to it", c.word(c.stepAt(a.At).Key))
	} else if n == 2 {
		e.message = "each of two transactions must come before the other"
	}
	for i, edge := range a.Cycle[:min(n, maxEdges)] {
		from, to := fmt.Sprint("T", i+1), fmt.Sprint("T", (i+1)%n+1)
		e.lines, e.cycle = append(e.lines, line{c.txnOps[edge.From.Txn], from}), append(e.cycle, c.explain(edge, from, to))
		if edge.Kind != isolation.RealTime {
			e.keys = append(e.keys, c.stepAt(edge.From).Key)
		}
	}
	return e
}

// explain words an edge between the transactions that are called from and to.
func (c *run) explain(edge isolation.Edge, from, to string) Edge {
	first, second := c.stepAt(edge.From), c.stepAt(edge.To)
	e := Edge{From: c.h.Row(int(c.txnOps[edge.From.Txn])).ID, To: c.h.Row(int(c.txnOps[edge.To.Txn])).ID, Key: c.h.Text(first.Key)}
	switch key := c.word(first.Key); edge.Kind {
	case isolation.WriteWrite:
		e.Kind, e.Text = "write-write", fmt.Sprintf("%s appended %s to %s, which is ahead of the %s that %s appended",
			from, c.word(first.Value), key, c.word(second.Value), to)
	case isolation.WriteRead:
		e.Kind, e.Text = "write-read", fmt.Sprintf("%s appended %s to %s, and %s read that", from, c.word(first.Value), key, to)
	case isolation.ReadWrite:
		e.Kind, e.Text = "read-write", fmt.Sprintf("%s read %s as %s, without the %s that %s appended", from, key, c.list(first.Members), c.word(second.Value), to)
	case isolation.Update:
		e.Kind, e.Text = "write-write", fmt.Sprintf("%s appended to %s when that was %s, without the %s that %s appended", from, key, c.list(first.Members), c.word(second.Value), to)
	default:
		e.Kind, e.Key, e.Text = "real-time", "", fmt.Sprintf("%s had committed when %s began", from, to)
	}
	e.Text = fmt.Sprintf("%s before %s: %s", from, to, e.Text)
	return e
}
