package explore

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/triage"
)

func TestMerge(t *testing.T) {
	group := func(key string, known bool, length int) reports.Group {
		g := reports.Group{Name: "01-stale-read", Key: key, Known: known, Count: 2}
		g.File, g.Length = filepath.Join(t.TempDir(), triage.FindingsFolder, g.Name+".yaml"), length
		if err := rundir.WriteIn(g.File, fmt.Append(nil, key, length)); err != nil {
			t.Fatal(err)
		}
		return g
	}
	part := func(groups ...reports.Group) reports.Exploration {
		return reports.Exploration{Cases: 5, Judged: 5, Groups: groups}
	}
	for want, c := range map[string]struct {
		parts   []reports.Exploration
		missing []string
	}{
		"10 cases, exit 0:": {[]reports.Exploration{part(), part()}, nil},
		"5 cases, exit 3:":  {[]reports.Exploration{part()}, []string{"lost"}},
		"10 cases, exit 0: 01-stale-read.yaml=a3×4 02-stale-read.yaml=b9×2": {
			[]reports.Exploration{part(group("a", true, 5)), part(group("b", true, 9), group("a", true, 3))}, nil,
		},
		"10 cases, exit 1: 01-stale-read.yaml=a8×4": {[]reports.Exploration{part(group("a", true, 5)), part(group("a", false, 8))}, nil},
	} {
		x, err := Merge(t.TempDir(), c.parts, c.missing, false)
		got := fmt.Sprintf("%d cases, exit %d:", x.Cases, x.Exit)
		for _, g := range x.Groups {
			text, _ := os.ReadFile(filepath.Join(x.Dir, triage.FindingsFolder, g.Name+".yaml"))
			got += fmt.Sprintf(" %s=%s×%d", filepath.Base(g.File), text, g.Count)
		}
		if err != nil || got != want {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
}
