package e2e

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

// listed is a system with a list of releases that the test chooses.
type listed struct {
	cluster.System
	releases []string
	err      error
}

func (l listed) Releases(context.Context, cluster.Progress) ([]string, error) {
	return l.releases, l.err
}

func TestBisectOnRocksDB(t *testing.T) {
	source, _ := new(workflows.Catalog).Named("rocksdb/missing-current")
	// The first is too old to run, and the range's end is taken on trust.
	r := rocksRunner(t)
	r.Systems[0] = listed{r.Systems[0], []string{"10.4.2", "5.0.1", "10.2.1", "99.0.0"}, errors.New("offline")}
	b, err := r.Bisect(t.Context(), source, "11.8.1..5.0.1", "")
	if err != nil || b.Before != "10.2.1" || b.After != "10.4.2" || b.Change != "fixed" || b.Exit != reports.ExitOK {
		t.Fatalf("%+v, %v", b, err)
	}
	if b.Tried[0].Verdict != reports.Skipped || !slices.ContainsFunc(b.Warnings, func(w string) bool { return strings.Contains(w, "offline") }) {
		t.Errorf("%+v", b)
	}
	if b, err = r.Bisect(t.Context(), source, "10.2.1,11.8.1", "lost-read"); err != nil || b.Before != "" || b.Exit != reports.ExitInconclusive {
		t.Errorf("with a kind that never appears: %+v, %v", b, err)
	}
}
