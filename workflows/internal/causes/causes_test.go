package causes

import (
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
)

var rules = grammar.New(script.NewVerbs([]cluster.Verb{
	{Name: "put", Operands: cluster.KeyValue}, {Name: "get", Operands: cluster.Key}, {Name: "delete", Operands: cluster.Key},
	{Name: "ingest", Operands: cluster.Key}, {Name: "multi-get", Operands: cluster.Keys, ReadOnly: true},
	{Name: "flush"}, {Name: "compact"}, {Name: "prepare"}, {Name: "commit"},
	{Name: "reopen", Params: []cluster.Param{{Name: "options"}}},
}, cluster.Layout{}), cluster.Space{
	Rewrites: []cluster.Rewrite{{From: "compact", To: "flush"}, {From: "ingest", To: "put"}, {From: "kill"}, {From: "restart", To: "reopen"}},
	Unasked:  []string{"flush p"}, Hastening: []string{"options.buffer"},
}, nil)

// cause reads such as "stale-read@s: flush p, hash=on". An ingredient with no space is a setting.
func cause(text string, changes ...func(*Cause)) Cause {
	effect, ingredients, _ := strings.Cut(text, ": ")
	kind, role, _ := strings.Cut(effect, "@")
	d := scenario.NewDraft("any")
	for ingredient := range strings.SplitSeq(ingredients, ", ") {
		if name, value, _ := strings.Cut(ingredient, "="); !strings.Contains(ingredient, " ") {
			d = d.With(value, "cluster", "options", name)
		} else {
			s, _ := scenario.ParseStep(ingredient)
			d.Steps = append(d.Steps, s)
		}
	}
	c := Cause{Effect: Effect{Kind: effectOfKind(kind), Role: role}, Needs: NeedsOf(rules, d), Minimal: true}
	for _, change := range changes {
		change(&c)
	}
	return c
}

func racing(c *Cause) { c.Needs = append(c.Needs, need{forms: []string{grammar.Together}}) }

func endedBy(release string) func(*Cause) { return func(c *Cause) { c.EndedBy = release } }
func at(site string) func(*Cause)         { return func(c *Cause) { c.Site = site } }
func saying(text string) func(*Cause)     { return func(c *Cause) { c.Error = text } }
func during(verb string) func(*Cause)     { return func(c *Cause) { c.Verb = verb } }
func unshrunk(c *Cause)                   { c.Minimal = false }
func worse(c *Cause)                      { c.Worse = true }
func known(c *Cause)                      { c.Known = true }

func TestNeedsLeaveOutNumbersAndTheNodesOfReads(t *testing.T) {
	got := cause("stale-read@p: prefix=fixed:3, table=index=hash;block=32, put p k, multi-get s-0 k, reopen p options=recycle=2").Needs.Names()
	want := []string{"multi-get", "options.prefix", "options.recycle", "options.table.block", "options.table.index=hash", "reopen p"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCovers(t *testing.T) {
	for name, c := range map[string]struct {
		first, second Cause
		want          bool
	}{
		"another wrong read":               {cause("stale-read@s: flush p"), cause("lost-read@s: flush p"), true},
		"a phantom":                        {cause("stale-read@s: flush p"), cause("phantom-read@s: flush p"), false},
		"a common step, on another role":   {cause("stale-read@s: flush p"), cause("stale-read@p: flush p"), false},
		"a common step, and more":          {cause("stale-read@s: flush p"), cause("stale-read@s: flush p, prepare p"), false},
		"a common step, and leftovers":     {cause("stale-read@s: flush p"), cause("stale-read@s: flush p, prepare p", unshrunk), true},
		"a setting, with another number":   {cause("stale-read@p: hint=1, flush p"), cause("wrong-outcome@s: hint=2, blocks=32, ingest p k"), true},
		"a setting, with another word":     {cause("stale-read@p: index=hash"), cause("stale-read@p: index=tree"), false},
		"one of two settings":              {cause("stale-read@p: hint=1, blocks=32"), cause("stale-read@p: hint=1"), false},
		"two steps, and more":              {cause("stale-read@s: prepare p, commit p"), cause("lost-read@s: prepare p, commit p, reopen p"), true},
		"two steps, and another effect":    {cause("stale-read@s: prepare p, commit p"), cause("phantom-read@s: prepare p, commit p"), false},
		"a failed call, and more":          {cause("stale-read@s: fail s read *.log"), cause("stale-read@s: fail s read *.log, reopen p"), true},
		"another failed call":              {cause("stale-read@s: fail s read *.log"), cause("stale-read@s: fail s read MANIFEST-*"), false},
		"a known crash's stack":            {cause("crash@p: flush p", at("Add"), known), cause("crash@p: ingest p k", at("Add")), true},
		"a compaction, but only a flush":   {cause("stale-read@p: hint=1, compact p"), cause("stale-read@p: hint=1, flush p"), false},
		"the same fix":                     {cause("stale-read@s: flush p", endedBy("2")), cause("stale-read@s: flush p", endedBy("2")), true},
		"one step, and the same fix":       {cause("wrong-outcome@s: reopen s", endedBy("2")), cause("wrong-outcome@p: reopen s, prepare p", endedBy("2")), true},
		"one step, and no fix":             {cause("wrong-outcome@s: reopen s"), cause("wrong-outcome@p: reopen s, prepare p"), false},
		"another fix":                      {cause("stale-read@s: flush p", endedBy("2")), cause("stale-read@s: flush p", endedBy("3")), false},
		"no fix":                           {cause("stale-read@p: hint=1", endedBy("2")), cause("stale-read@p: hint=1", endedBy(NoRelease)), false},
		"only on one side":                 {cause("stale-read@p: hint=1"), cause("stale-read@p: hint=1", worse), false},
		"a known bug, and one that is not": {cause("stale-read@p: hint=1", known), cause("phantom-read@p: hint=1"), false},
		"the same error":                   {cause("wrong-outcome@s: flush p", saying("a")), cause("wrong-outcome@s: reopen p", saying("a")), true},
		"another error":                    {cause("wrong-outcome@s: flush p", saying("a")), cause("wrong-outcome@s: flush p", saying("b")), false},
		"a crash with the same setting":    {cause("stale-read@p: hint=1"), cause("crash@p: hint=1"), false},
		"the same stack":                   {cause("crash@p: flush p", at("Add")), cause("crash@s: reopen p", at("Add")), true},
		"another stack":                    {cause("crash@p: flush p", at("Add")), cause("crash@p: flush p", at("Get")), false},
		"no stacks, in the same call":      {cause("crash@p: flush p", unshrunk, during("put")), cause("crash@p: reopen p", unshrunk, during("put")), true},
		"no stacks, in another call":       {cause("crash@p: flush p", unshrunk, during("put")), cause("crash@p: flush p", unshrunk, during("get")), false},
	} {
		if got := c.first.Covers(c.second); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestPlace(t *testing.T) {
	groups := []Cause{cause("stale-read@p: hint=1, blocks=32", endedBy("2")), cause("stale-read@p: hint=1, reopen p", endedBy("2")), cause("stale-read@p: blob=on")}
	if parent, merged := Place(cause("stale-read@p: hint=1"), groups); parent != -1 || !slices.Equal(merged, []int{0, 1}) {
		t.Errorf("the plainest way: %d, %v", parent, merged)
	}
	if parent, merged := Place(cause("stale-read@p: hint=1, blocks=32, blob=on"), groups); parent != 0 || merged != nil {
		t.Errorf("a way to either of two bugs: %d, %v", parent, merged)
	}
	if parent, merged := Place(cause("stale-read@p: wal=zstd"), groups); parent != -1 || merged != nil {
		t.Errorf("another bug: %d, %v", parent, merged)
	}
	groups[1].EndedBy = "3"
	if _, merged := Place(cause("stale-read@p: hint=1"), groups); len(merged) != 1 {
		t.Errorf("a way whose fix is not known joined two bugs with different fixes: %v", merged)
	}
}

func TestIdentify(t *testing.T) {
	scenarios := [][2]string{
		{"flush", `{steps: [flush p, get s k], known: [{releases: "< 2", finds: [stale-read], link: report}]}`},
		{"delete", `{steps: [delete p k, flush p, get s k], known: [{releases: "< 2", finds: [lost-read], link: report}]}`},
		{"restart", `{steps: [kill p, restart p, get s k], known: [{releases: ">= 1", finds: [stale-read]}]}`},
		{"hint", `{cluster: {options: {hint: 1, idle: true}}, steps: [get p k], known: [{releases: "< 3", finds: [stale-read], needs: [options.hint]}]}`},
		{"error", `{steps: [prepare p, get s k], known: [{releases: ">= 1", finds: [wrong-outcome], messages: [no such family]}]}`},
		{"freed", `{steps: [prepare p, commit p], known: [{releases: ">= 1", finds: [crash], sometimes: true}]}`},
		{"race", `{steps: [start register], known: [{releases: ">= 1", finds: [stale-read], roles: [t], needs: [together]}]}`},
		{"tear", `{steps: [start register], known: [{releases: ">= 1", finds: [torn-batch], roles: [u], needs: [together]}]}`},
		{"forms", `{cluster: {options: {flushers: 2}}, steps: [get p k], known: [
			{releases: "< 2", finds: [wrong-outcome], messages: [is gone]}, {releases: ">= 2", finds: [wrong-outcome], messages: [is stuck]}]}`},
	}
	identify := func(l Listed, c Cause) Cause {
		l.Grammar = rules
		for _, named := range scenarios {
			s, err := scenario.Parse(scenario.Source{Text: strings.Replace(named[1], "{", "{system: any, ", 1)}, nil)
			if err != nil {
				t.Fatal(err)
			}
			l.Add(named[0], s)
		}
		return l.Identify(c, checker.Finding{Kind: strings.Replace(c.Kind, wrongRead, "stale-read", 1), Role: c.Role, Message: c.Error})
	}
	release := Listed{Release: "1", Later: []string{"2", "3"}}
	for name, c := range map[string]struct {
		side  Listed
		cause Cause
		want  string
	}{
		"another way to write":             {release, cause("stale-read@s: ingest p k"), "known: flush"},
		"nothing that could flush":         {release, cause("stale-read@s: put p k"), ""},
		"the closest scenario":             {release, cause("stale-read@s: delete p k, flush p"), "known: delete"},
		"another role":                     {release, cause("stale-read@r: flush p"), ""},
		"more, with no evidence":           {release, cause("stale-read@s: flush p, wal=manual"), ""},
		"what sets off a flush":            {release, cause("stale-read@s: put p k value-size=70KB, buffer=1"), "known: flush"},
		"that setting, for another reason": {release, cause("stale-read@s: flush p, buffer=1"), ""},
		"more, and the same fix":           {release, cause("stale-read@s: flush p, wal=manual", endedBy("2")), "known: flush"},
		"the same steps, and a later fix":  {release, cause("stale-read@s: flush p", endedBy("3")), ""},
		"the same steps, and no fix":       {release, cause("stale-read@s: flush p", endedBy(NoRelease)), ""},
		"a plainer step":                   {release, cause("stale-read@s: reopen p", endedBy(NoRelease)), "known: restart"},
		"no fix is no evidence":            {release, cause("stale-read@s: reopen p, wal=manual", endedBy(NoRelease)), ""},
		"the setting that it needs":        {release, cause("stale-read@s: hint=2, reopen p", endedBy("3")), "known: hint"},
		"another finding":                  {release, cause("phantom-read@p: hint=2"), ""},
		"another finding, the same fix":    {release, cause("phantom-read@p: hint=2", endedBy("3")), "known: hint"},
		"a crash, with the same fix":       {release, cause("crash@p: hint=2", endedBy("3")), ""},
		"a case that only has the needs":   {release, cause("stale-read@p: hint=2, reopen p", unshrunk), ""},
		"one that has them, and the fix":   {release, cause("stale-read@s: flush p, wal=manual", unshrunk, endedBy("2")), "known: flush"},
		"one that has them, and no fix":    {release, cause("stale-read@s: flush p, wal=manual", unshrunk, endedBy(NoRelease)), ""},
		"a bug that changes its form":      {release, cause("wrong-outcome@p: flushers=2", saying("is gone"), endedBy(NoRelease)), "known: forms"},
		"that, with a fix of its own":      {release, cause("wrong-outcome@p: flushers=2", saying("is gone"), endedBy("3")), ""},
		"the error":                        {release, cause("wrong-outcome@s: prepare p, reopen p", unshrunk, saying("no such family")), "known: error"},
		"the error, as damaged data":       {release, cause("damaged-data@s: prepare p, reopen p", saying("no such family")), "known: error"},
		"the error, without the needs":     {release, cause("wrong-outcome@s: reopen p", saying("no such family")), ""},
		"a crash that comes and goes":      {release, cause("crash@p: prepare p, commit p, reopen p", unshrunk), "known: freed"},
		"a race on the role that is named": {release, cause("stale-read@t: put p k", racing), "known: race"},
		"a race with another finding":      {release, cause("stale-read@u: put p k", racing), ""},
		"a setting that every case has":    {Listed{Release: "1", Given: cause("@: hint=2").Needs}, cause("stale-read@p: put p k"), "known: hint"},
		"a release that has the fix":       {Listed{Release: "2"}, cause("stale-read@s: flush p"), ""},
		"a build":                          {Listed{}, cause("stale-read@s: flush p"), "like: flush"},
		"a build, as bad as its base":      {Listed{OtherRelease: "1"}, cause("stale-read@s: flush p"), "known: flush"},
		"a build, worse than its base":     {Listed{OtherRelease: "1"}, cause("stale-read@s: flush p", worse), ""},
		"worse than the fix":               {Listed{Release: "1", OtherRelease: "2"}, cause("stale-read@s: flush p", worse), "like: flush"},
	} {
		got := ""
		if found := identify(c.side, c.cause); found.Bug != nil {
			got = map[bool]string{true: "known: ", false: "like: "}[found.Known] + found.Bug.Scenario
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	flush, deleted, restart := cause("stale-read@s: flush p"), cause("stale-read@s: delete p k, flush p"), cause("stale-read@s: reopen p")
	if !identify(release, flush).Covers(identify(release, deleted)) || identify(release, flush).Covers(identify(release, restart)) {
		t.Error("the scenarios of one report are not one bug, or those of two are")
	}
}

func TestEachSpecificNeedOfABugIsLeftOutInTurn(t *testing.T) {
	parse := func(text string) *scenario.Scenario {
		s, err := scenario.Parse(scenario.Source{Text: "{system: any, " + text + ", known: [{releases: '>= 1', finds: [stale-read]}]}"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	l := Listed{Grammar: rules}
	l.Add("specific", parse("cluster: {options: {hint: 1}}, steps: [prepare p, flush p, get p k]"))
	l.Add("common", parse("steps: [flush p, get p k]"))
	d := parse("cluster: {options: {hint: 2, idle: true}}, steps: [prepare p, reopen p, compact p, get p k]").Draft()
	var got []string
	for _, lacking := range l.bugs[0].Lacking(rules, d) {
		got = append(got, rules.Shape(lacking).String())
	}
	want := []string{"compact p, options.idle=true, prepare p, reopen p", "compact p, options.hint=2, options.idle=true, reopen p"}
	if !slices.Equal(got, want) || l.bugs[1].Lacking(rules, d) != nil {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := l.bugs[0].Shape(rules, d).String(); got != "compact p, options.hint=2, prepare p" {
		t.Errorf("the bug needs %s", got)
	}
}
