package checker

import (
	"fmt"
	"strings"
	"testing"
)

func TestAFollowersRefusalIsNoFailureAndNoTest(t *testing.T) {
	const (
		nodes   = `,"nodes":[{"name":"p","role":"member"},{"name":"q","role":"member"},{"name":"s","role":"other"}]`
		led     = `p leader-change args:["member"]; p put k 1; p get k 1; `
		refused = ` !refused excuse:"follower"`
		step    = ` expect:"any"`
	)
	// each has a node refuse a put every second.
	each := func(node string, from, to int) (lines string) {
		for second := from; second <= to; second++ {
			lines += fmt.Sprintf("; %s put k %d @%[2]d000-%[2]d001", node, second) + refused
		}
		return lines
	}
	for name, steps := range map[string]string{
		"a step on the leader":            led + "«q|p» put k 2" + step + refused,
		"a load on the leader":            led + "p get k 1" + "«" + each("q", 2, 4) + "|" + each("p", 2, 4) + "»",
		"a leader of another role":        `«p|s» leader-change args:["g"]; p put k 1; p get k 1; q put k 2` + step + refused,
		"a leader that comes much later":  `p put k 1; p get k 1; q put k 2 @100-101` + step + refused + `; p leader-change args:["member"] @«900-900|5000-5000»`,
		"a leader that has gone":          led + `q leader-change args:["member"] @«9000-9000|1000-1000»; q put k 2 @5000-5001` + step + refused,
		"a verb that only followers got":  led + "q delete j" + step + refused + "; p «delete|get» j" + "«| -»",
		"a load that only followers got":  `p leader-change args:["member"]; p put k 1 expect:"ok"; p get k 1; q put k 2` + refused + `; p put j 3 «|expect:"ok"»`,
		"a load that keeps to a follower": led + "p get k 1" + each("q", 2, 5) + "«; p put j 1 @5500-5501|»" + each("q", 6, 9),
		"even after a fault": led + `p kill fault:true; q leader-change args:["member"]; p restart fault:true opens:true undoes:4; p open opens:true` +
			each("p", 2, 5) + "«; q put j 1 @5500-5501|»" + each("p", 6, 9) + "; q put audit 1" + auditRead,
	} {
		for side, want := range []string{"held", "inconclusive"} {
			r := judgeAudited(t, nodes, twin(steps, side)+"; p audited", "linearizable")
			if summary(r) != want {
				t.Errorf("%s: got %s, want %s\n%+v\n%s", name, summary(r), want, r.Findings, strings.Join(r.Reasons, "\n"))
			}
		}
	}
}

func TestAWriteThatTheNextLeaderLacksIsLost(t *testing.T) {
	const steps = `p leader-change args:["member"]; p put k 1; p pause fault:true; q leader-change args:["member"]; q get k -` + auditRead +
		"«; p get k 1" + auditRead + "|»; p audited"
	for side, want := range []bool{false, true} {
		r := judgeAudited(t, `,"nodes":[{"name":"p","role":"member"},{"name":"q","role":"member"}]`, twin(steps, side), "staleness=0s")
		if len(r.Findings) != 1 || r.Findings[0].Lost != want {
			t.Errorf("lost should be %t in %+v", want, r.Findings)
		}
	}
}

func TestOverlappingOutagesCountOnce(t *testing.T) {
	r := judgeAudited(t, "", "p pause fault:true; p get k @100-4100"+timedOut+"; p put k 1 @200-201; p get k @300-5100"+timedOut+"; p audited")
	if r.Damage.UnavailableNS != 5e9 {
		t.Errorf("got %+v", r.Damage)
	}
}
