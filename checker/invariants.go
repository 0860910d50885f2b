package checker

import (
	"fmt"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/words"
)

const brokenInvariant = "broken-invariant"

// invariantsCheck trusts the client, which alone knows what its invariants are.
var invariantsCheck = check{
	name:           "invariants",
	help:           "no driver reports a violation of its own",
	finds:          []findingKind{{brokenInvariant, "broke an invariant of the driver's"}},
	always:         true,
	unlistedIfIdle: true,
	judge:          (*run).judgeInvariants,
}

func (c *run) judgeInvariants(t *checkState) {
	for i := range c.h.Len() {
		text, r := c.h.Violation(i), c.h.Row(i)
		if text == "" {
			continue
		}
		t.judged.add(int32(i))
		if g := c.report(t, brokenInvariant, int32(i), errorSignature(text)); g.newWorst(0) {
			g.example = example{
				lines: []line{{int32(i), words.Error(text)}}, since: new(c.lastSuccess(int32(i))),
				message: fmt.Sprintf("the driver saw an invariant broken on %s: %s", c.nodes[c.nodeOf(r)].label(), words.Error(text)),
			}
			if r.Key != history.Null {
				g.example.keys = []history.Symbol{r.Key}
			}
		}
	}
}
