package workflows

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/reports"
)

func TestBisectFindsTheChangeAmongSkips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sides := rapid.Permutation([]checker.Verdict{checker.Held, checker.Violated}).Draw(t, "sides")
		skipped := rapid.SliceOfN(rapid.Bool(), 0, 30).Draw(t, "skipped")
		change := rapid.IntRange(0, len(skipped)).Draw(t, "change")
		var releases []string
		wantBefore, wantAfter := -1, -1
		for i, skip := range skipped {
			if releases = append(releases, strconv.Itoa(i)); !skip && i < change {
				wantBefore = i
			} else if !skip && wantAfter < 0 {
				wantAfter = i
			}
		}
		if wantBefore < 0 || wantAfter < 0 {
			wantBefore, wantAfter = 0, 0
		}
		runs, asked := 0, map[string]bool{}
		before, after := bisect(releases, func(release string) checker.Verdict {
			i, _ := strconv.Atoi(release)
			if asked[release] {
				t.Fatalf("%s was tried twice", release)
			}
			if asked[release] = true; skipped[i] {
				return reports.Skipped
			}
			if runs++; i < change {
				return sides[0]
			}
			return sides[1]
		})
		if before != wantBefore || after != wantAfter || runs > 7 {
			t.Fatalf("%d and %d after %d verdicts; want %d and %d", before, after, runs, wantBefore, wantAfter)
		}
	})
}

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
	source, _ := Named("rocksdb/missing-current")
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
