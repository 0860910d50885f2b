package e2e

import (
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/catalog"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
	"github.com/stalemate-dev/stalemate/workflows/internal/triage"
)

// The bugs are those of listedRelease that newestRelease has too. One that has a fix may pass for another with the same fix.
const listedRelease, newestRelease = "11.8.1", "11.14.0"

// takenForAnother has the bugs that need all that another listed one does. A search shows them among that one's ways.
var takenForAnother = []string{"rocksdb/hash-index-seek-for-prev", "rocksdb/tiered-merge-loses-blob"}

// Each listed bug is a real one that the rules for the others were not written for. So once it is
// taken off the list, none of those may account for it.
func TestABugIsKnownOnlyWhileItIsListed(t *testing.T) {
	all, err := catalog.Catalog{}.List()
	if err != nil {
		t.Fatal(err)
	}
	tested := slices.DeleteFunc(slices.Clone(all), func(bug catalog.Listing) bool {
		return !isQuickAndUnfixed(bug) || !testenv.ByNight(bug.Name == "rocksdb/new-column-family", true)
	})
	if len(tested) == 0 {
		t.Fatal("no listed bug suits this test")
	}
	for _, bug := range tested {
		t.Run(bug.Name, func(t *testing.T) {
			isNew := func(g reports.Group) bool { return !g.Known }
			if groups := groupsOf(t, bug.Name, nil); len(groups) == 0 || slices.ContainsFunc(groups, isNew) {
				t.Errorf("while it is listed, the groups are %v", summaries(groups))
			}
			wantNew := !slices.Contains(takenForAnother, bug.Name)
			if groups := groupsOf(t, bug.Name, catalogWithout(bug, all)); len(groups) == 0 || slices.ContainsFunc(groups, isNew) != wantNew {
				t.Errorf("once it is not listed, the groups are %v", summaries(groups))
			}
		})
	}
}

// isQuickAndUnfixed leaves out races, and the bugs that need a wait, since those take minutes to shrink. Nor
// does a search of one side restart on another release.
func isQuickAndUnfixed(bug catalog.Listing) bool {
	source, _ := catalog.Catalog{}.Named(bug.Name)
	waits := regexp.MustCompile(`sleep|await|together|start \w+ .*rate|timed out|release=`).MatchString(source.Text)
	return bug.System == "rocksdb" && !waits && slices.ContainsFunc(bug.Known, func(k scenario.Known) bool {
		return k.Covers(listedRelease) && k.Covers(newestRelease) && !k.Sometimes
	})
}

func summaries(groups []reports.Group) (all []string) {
	for _, g := range groups {
		all = append(all, g.Summary())
	}
	return all
}

// catalogWithout empties the scenario of a bug, and the others that have its report.
func catalogWithout(bug catalog.Listing, all []catalog.Listing) catalog.Catalog {
	reported := func(k scenario.Known) bool {
		return k.Link != "" && slices.ContainsFunc(bug.Known, func(own scenario.Known) bool { return own.Link == k.Link })
	}
	emptied := fstest.MapFS{}
	for _, other := range all {
		if other.Name == bug.Name || slices.ContainsFunc(other.Known, reported) {
			emptied["scenarios/"+other.Name+".yaml"] = &fstest.MapFile{Data: []byte("{system: rocksdb, steps: [get primary k]}")}
		}
	}
	return catalog.Catalog{emptied, catalog.Builtin}
}

// groupsOf sorts the failures of a named scenario as a search with some catalog would. The
// case gets idle steps that many bugs need, as one that a search has drawn does.
func groupsOf(t *testing.T, name string, listed catalog.Catalog) []reports.Group {
	t.Helper()
	outer := rocksRunner(t)
	r := &suite.Runner{Systems: outer.Systems, Runtime: outer.Runtime, Progress: outer.Progress, Catalog: listed}
	prepare := func(text string) *suite.Job {
		s, err := scenario.Parse(scenario.Source{Text: text}, nil)
		if err != nil {
			t.Fatal(err)
		}
		j := (&suite.Job{}).On(r.Want(listedRelease, ""))
		j.Scenario = s
		r.Renew(t.Context(), j)
		testenv.Need(t, j.Obstacle)
		return j
	}
	source, err := catalog.Catalog{}.Named(name)
	if err != nil {
		t.Fatal(err)
	}
	d, empty := cases.DraftOf(&prepare(source.Text).Job), prepare("system: rocksdb")
	for _, line := range []string{"put primary idle", "flush primary", "compact primary"} {
		idle, _ := scenario.ParseStep(line + " expect=any")
		d.Steps = append(d.Steps, idle)
	}
	search := triage.Search{
		Runner: r, Job: empty, Space: empty.Space(), Grammar: grammar.New(empty.Verbs(), empty.Space(), nil),
		Dir: outer.Out, Began: time.Now(), Warn: func(text string) { t.Error(text) },
		NewSide: func(j *suite.Job, name string) *cases.Runner {
			side := cases.NewRunner(r, j.Want, 1, filepath.Join(outer.Out, name))
			side.Searching, side.Usual = true, 10*time.Millisecond
			return side
		},
	}
	sorter, side := triage.New(t.Context(), search), search.NewSide(empty, "own")
	defer sorter.Close()
	defer side.Close()
	trial, err := side.Try(t.Context(), d, cases.Limit)
	if err == nil {
		err = sorter.Sort(t.Context(), side.Pair(), trial, cases.Trial{})
	}
	if err != nil {
		t.Fatal(err)
	}
	var x reports.Exploration
	sorter.Describe(&x)
	return x.Groups
}
