package compare

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// runs makes a result of each word: "-" held, "?" inconclusive, and otherwise findings joined
// by "+". A finding is such as "crash@primary", or "stale@secondary/flush*5", which has a
// signature and five keys. A "!" in front cuts the run short.
func runs(words string) (all []checker.Result) {
	for word := range strings.FieldsSeq(words) {
		r := checker.Result{Verdict: checker.Held, Damage: new(checker.Damage)}
		word, cut := strings.CutPrefix(word, "!")
		if cut || word == "?" {
			r.Verdict, r.Reasons = checker.Inconclusive, []string{"It was aborted."}
		}
		for text := range strings.SplitSeq(word, "+") {
			text, size, _ := strings.Cut(text, "*")
			text, signature, _ := strings.Cut(text, "/")
			if kind, role, ok := strings.Cut(text, "@"); ok {
				n, _ := strconv.Atoi(size)
				f := checker.Finding{Kind: kind, Node: role + "-0", Role: role, Signature: signature, Count: max(n, 1)}
				if kind == "stale" {
					f.Keys = f.Count
				}
				r.Verdict, r.Findings = checker.Violated, append(r.Findings, f)
			}
		}
		all = append(all, r)
	}
	return all
}

func times(n int, word string) string { return strings.Repeat(word+" ", n) }

func TestFindings(t *testing.T) {
	for name, c := range map[string]struct {
		here, there string
		race        bool
		want        Change
	}{
		"both hold":                      {"-", "-", false, Same},
		"both have the bug":              {"stale@s/a", "stale@s/a", false, Same},
		"a new bug":                      {"stale@s/a", "-", false, Worse},
		"a fix":                          {"-", "stale@s/a", false, Better},
		"a fix and a new bug":            {"crash@s", "stale@s/a", false, Worse},
		"the same kind on a new role":    {"stale@s+stale@p", "stale@s", false, Worse},
		"the same kind from a new cause": {"stale@s/b", "stale@s/a", false, Worse},
		"one more of the same":           {"stale@s/a*2", "stale@s/a", false, Worse},
		"less of the same":               {"stale@s*2", "stale@s*40", false, Better},
		"from an earlier repeat":         {"stale@s*17", "stale@s*15", false, Same},
		"a fix, and a little more":       {"stale@s*17", "stale@s*15+crash@p", false, Same},
		"a fix, and far more":            {times(5, "stale@s*100"), times(5, "stale@s/a"), true, Worse},
		"a fix, and perhaps more":        {times(4, "stale@s*30") + "stale@s", times(5, "stale@s*5+crash@p"), true, Same},
		"an earlier crash":               {"crash@s+wrong@s/get*58", "crash@s+wrong@s/put*4", false, Same},
		"a crash that became an error":   {"wrong@s/get", "crash@s+wrong@s/get*4", false, Better},
		"more than there got to":         {"stale@s/a+stale@s/b", "!stale@s/a", false, ""},
		"this side is inconclusive":      {"?", "stale@s", false, ""},
		"this side is cut short":         {"!stale@s", "stale@s+crash@s", false, Same},
		"the other is inconclusive":      {"stale@s", "?", false, ""},
		"the other never ran":            {"-", "", false, ""},
		"a script that is flaky":         {"crash@s - -", "- - -", false, ""},
		"a race, once":                   {"lost@s", "-", true, ""},
		"a race, every time":             {times(5, "lost@s"), times(5, "-"), true, Worse},
		"a race that both have":          {times(5, "lost@s"), "- - lost@s", true, Same},
		"a race that comes far oftener":  {times(12, "lost@s"), times(11, "-") + "lost@s", true, Worse},
		"a race that there had once":     {"-", "lost@s", true, Same},
		"a race that is gone":            {times(5, "-"), times(5, "lost@s"), true, Better},
		"a race with another cause":      {"stale@s/a", "stale@s/b", true, Same},
		"a race, far more but once":      {"stale@s*100", "stale@s", true, ""},
		"a race, thrice as much":         {times(3, "stale@s*30 stale@s*36"), times(3, "stale@s*10 stale@s*12"), true, Worse},
		"a race, half as much again":     {times(10, "stale@s*15 stale@s*18"), times(10, "stale@s*10 stale@s*12"), true, Same},
		"inconclusive repeats":           {times(5, "lost@s"), "- ? ? ? ?", true, ""},
	} {
		if o := Findings(runs(c.here), runs(c.there), c.race); o.Change != c.want {
			t.Errorf("%s: got %q, want %q: %+v", name, o.Change, c.want, o.Differences)
		}
	}
}

// held gives six runs of 1,000 operations that break no check, with about that much damage.
func held(failed int, unavailable time.Duration) []checker.Result {
	all := runs(times(6, "-"))
	for i := range all {
		all[i].Latency = []checker.Latency{{Percentiles: checker.Percentiles{Count: 1000}}}
		all[i].Damage = &checker.Damage{Failed: failed + i, UnavailableNS: int64(unavailable) + int64(i)}
	}
	return all
}

func TestDamageThatBreaksNoCheck(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		here, there []checker.Result
		want        Change
	}{
		"many more failures":  {held(400, 0), held(40, 0), Worse},
		"a few more failures": {held(30, 0), held(3, 0), Same},
		"a far longer outage": {held(0, 3000*ms), held(0, 300*ms), Worse},
		"a moment more":       {held(0, 200*ms), held(0, 20*ms), Same},
		"a shorter outage":    {held(0, 300*ms), held(0, 3000*ms), Better},
		"in one run of each":  {held(900, 9000*ms)[:1], held(0, 0)[:1], Same},
	} {
		if o := Findings(c.here, c.there, true); o.Change != c.want {
			t.Errorf("%s: got %q, want %q: %+v", name, o.Change, c.want, o.Differences)
		}
	}
}

func TestAFasterSideMayMeetABugMoreOften(t *testing.T) {
	side := func(word string, operations int) []checker.Result {
		all := runs(times(8, word))
		for i := range all {
			all[i].Latency = []checker.Latency{{OK: operations}}
		}
		return all
	}
	for word, want := range map[string]Change{"stale@s*10": Same, "stale@s*30": Same, "stale@s*90": Worse} {
		if o := Findings(side(word, 3000), side("stale@s*10", 1000), true); o.Change != want {
			t.Errorf("%s: got %q, want %q", word, o.Change, want)
		}
	}
	if o := Findings(side("stale@s*100", 100_000), side("stale@s*10", 1000), true); o.Change != Worse {
		t.Errorf("a side that is fast since it keeps nothing is %q", o.Change)
	}
}

func TestAResultWithNoSizesIsComparedByKind(t *testing.T) {
	kept := runs("stale@s")
	kept[0].Damage, kept[0].Findings[0].Keys = nil, 0
	if o := Findings(runs("stale@s/a"), kept, false); o.Change != Same {
		t.Errorf("got %+v", o)
	}
}

// The oracle deals the amounts to the two sides in every way. An exact test gives a
// chance of at most p to at most that share of the deals.
func TestChanceMatchesCounting(t *testing.T) {
	random := testenv.Random(t)
	for range 200 {
		high, low, levels := 1+random.IntN(5), 1+random.IntN(5), 2+random.IntN(6)
		amounts := make([]float64, high+low)
		for i := range amounts {
			amounts[i] = float64(random.IntN(levels))
		}
		var chances []float64
		for deal := range uint(1) << len(amounts) {
			var sides [2][]float64
			for i, amount := range amounts {
				sides[deal>>i&1] = append(sides[deal>>i&1], amount)
			}
			if bits.OnesCount(deal) == high {
				chances = append(chances, chanceOfMore(sides[1], sides[0]))
			}
		}
		slices.Sort(chances)
		for _, chance := range slices.Compact(slices.Clone(chances)) {
			asLow, _ := slices.BinarySearch(chances, chance+1e-9)
			if share := float64(asLow) / float64(len(chances)); math.Abs(share-chance) > 1e-9 {
				t.Fatalf("%v, %d to one side: a chance of %g comes in %g of the deals", amounts, high, chance, share)
			}
		}
	}
}

// bug draws the findings of one run. strength scales how often it strikes, or how hard.
type bug func(random *rand.Rand, strength float64) checker.Result

func strikes(keys float64, signature int) checker.Result {
	if keys < 1 {
		return runs("-")[0]
	}
	return runs("stale@s/" + strconv.Itoa(signature) + "*" + strconv.Itoa(int(keys)))[0]
}

var bugs = map[string]bug{
	"a race in one of 100 tries": func(random *rand.Rand, strength float64) checker.Result {
		hits := 0.0
		for range 400 {
			if random.Float64() < 0.01*strength {
				hits++
			}
		}
		return strikes(hits, 0)
	},
	"a loss that scatters widely": func(random *rand.Rand, strength float64) checker.Result {
		return strikes(20*strength*math.Exp(0.7*random.NormFloat64()), random.IntN(3))
	},
	"an outage that scatters": func(random *rand.Rand, strength float64) checker.Result {
		seconds := strength * math.Exp(0.5*random.NormFloat64())
		return held(int(200*seconds), time.Duration(seconds*1e9))[0]
	},
}

// simulate repeats two sides as a run does, and counts the changes in some tries.
func simulate(t *testing.T, tries int, race bool, here, there func() checker.Result) map[Change]int {
	changes := map[Change]int{}
	for range tries {
		var sides [2][]checker.Result
		var o Outcome
		run := func(side, _ int) { sides[side] = append(sides[side], []func() checker.Result{here, there}[side]()) }
		TakeTurns(t.Context(), []int{0, 1}, run, func(e Effort) bool {
			o = Findings(sides[0], sides[1], race)
			return o.NeedsRound(e)
		})
		changes[o.Change]++
	}
	return changes
}

func TestNoiseIsNotWorseAndFarMoreIs(t *testing.T) {
	const tries = 1000
	for name, draw := range bugs {
		random := rand.New(rand.NewPCG(1, 1))
		at := func(strength float64) func() checker.Result {
			return func() checker.Result { return draw(random, strength) }
		}
		equal, more := simulate(t, tries, true, at(1), at(1)), simulate(t, tries, true, at(10), at(1))
		t.Logf("%s: equal sides %v; ten times as much %v", name, equal, more)
		if equal[Worse] > tries/100 || equal[""] > tries/100 || more[Worse] < tries*95/100 || more[Better] > 0 {
			t.Errorf("%s is misjudged too often", name)
		}
	}
}

func TestAFlakyScriptIsNotWorseThanItself(t *testing.T) {
	const tries = 1000
	random := rand.New(rand.NewPCG(1, 1))
	draw := func() checker.Result { return strikes(float64(1+random.IntN(2)), random.IntN(2)) }
	if changes := simulate(t, tries, false, draw, draw); changes[Worse]+changes[""] > tries/100 {
		t.Errorf("got %v", changes)
	}
}

func TestWhatAnAuditFound(t *testing.T) {
	// audited gives a run whose last finding is the audit's.
	audited := func(word string) []checker.Result {
		r := runs(word)[0]
		r.Audit = new(checker.Audit)
		r.Findings[len(r.Findings)-1].Audit = strings.Contains(word, "+")
		return []checker.Result{r}
	}
	for name, c := range map[string]struct {
		here, there []checker.Result
		want        Change
	}{
		"more keys":                   {audited("stale@s+stale@s*40"), audited("stale@s"), Worse},
		"the same keys, found later":  {audited("stale@s*10+stale@s*40"), audited("stale@s*45+stale@s*5"), Same},
		"the other side has no audit": {audited("crash@s+stale@s*40"), runs("crash@s"), Same},
		"the other side was aborted":  {audited("crash@s+stale@s*40"), runs("!crash@s"), Worse},
		"a crash that comes again":    {audited("crash@s+crash@s"), audited("crash@s"), Same},
	} {
		if o := Findings(c.here, c.there, false); o.Change != c.want {
			t.Errorf("%s: got %q, want %q: %+v", name, o.Change, c.want, o.Differences)
		}
	}
}

func TestMoreAppendsLostFromOneKeyAreWorse(t *testing.T) {
	here, there := runs("stale@s"), runs("stale@s")
	here[0].Findings[0].Members, there[0].Findings[0].Members = 30, 1
	if o := Findings(here, there, false); o.Change != Worse || o.Differences[0].Measure != Members {
		t.Errorf("got %+v", o)
	}
}

func TestALostWriteIsWorseThanALateOne(t *testing.T) {
	lost, late := runs("stale@s/a"), runs("stale@s/a")
	lost[0].Findings[0].Lost = true
	if worse, better := Findings(lost, late, false), Findings(late, lost, false); worse.Change != Worse || better.Change != Better {
		t.Errorf("got %+v, and the other way round %+v", worse, better)
	}
}
