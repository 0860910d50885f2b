package declared

import (
	"cmp"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
)

// isolation returns the level that the file promises under the plan's settings.
func (p *plan) isolation() (string, error) {
	level, err := spell.Pick("level of isolation", cmp.Or(p.file.Promises.Isolation.Fill(p.values.Get), "serializable"), history.IsolationLevels...)
	if err != nil {
		return "", p.file.Promises.Isolation.At.Wrap(err)
	}
	return level, nil
}

// promisedChecks is cluster.Layout's Promise.
func (p *plan) promisedChecks() []string {
	if !p.isCommon(history.Txn) {
		return nil
	}
	level, _ := p.isolation() // Configure has checked it
	return []string{"staleness=catch-up", "isolation=" + level}
}

// listThemes has one theme if some node takes transactions: a few faults, while list-append runs.
func (p *plan) listThemes(want cluster.Want) []cluster.Theme {
	takers := p.nodesWhere(func(r *spec.Role) bool { return p.takes(r, history.Txn) })
	if takers == nil || !p.isCommon(history.Txn) {
		return nil
	}
	if led := p.file.Led(); led != nil && led.OnlyLeaderTakes(history.Txn) {
		takers = []cluster.Word{{Text: p.ledSelector("leader")}}
	}
	const aWhile = "sleep 200ms"
	level, _ := p.isolation()
	t := cluster.Theme{
		Weight: 1, Length: 3,
		Settings: []string{"checks.isolation=" + level, "timeout=" + p.file.Timeout.String()},
		Pools: []cluster.Pool{
			{Name: "taker", Words: takers},
			{Name: "key", Words: []cluster.Word{{Text: "list0"}, {Text: "list1"}}},
			{Name: "lists", Words: []cluster.Word{{Text: "2"}, {Text: "4"}, {Text: "8"}}},
		},
		Opening: []string{"start list-append keys={lists} rate=300/s workers=8", aWhile},
		Moves:   []cluster.Move{{Step: aWhile, Weight: 12}},
		Closing: []string{aWhile},
	}
	p.addFaults(&t, want, nil, "txn {taker} +{key} expect=any")
	return []cluster.Theme{t}
}
