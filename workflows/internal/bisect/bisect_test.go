package bisect

import (
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
)

func TestBisectFindsTheChangeAmongSkips(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		sides := rapid.Permutation([]checker.Verdict{checker.Held, checker.Violated}).Draw(t, "sides")
		skipped := rapid.SliceOfN(rapid.Bool(), 0, 30).Draw(t, "skipped")
		change := rapid.IntRange(0, len(skipped)).Draw(t, "change")
		var releases []string
		wantBefore, wantAfter := -1, -1
		for i, skip := range skipped {
			releases = append(releases, strconv.Itoa(i))
			if !skip && i < change {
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
			asked[release] = true
			if skipped[i] {
				return reports.Skipped
			}
			runs++
			if i < change {
				return sides[0]
			}
			return sides[1]
		})
		if before != wantBefore || after != wantAfter || runs > 7 {
			t.Fatalf("%d and %d after %d verdicts; want %d and %d", before, after, runs, wantBefore, wantAfter)
		}
	})
}
