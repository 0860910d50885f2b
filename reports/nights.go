package reports

import (
	"path/filepath"
	"slices"
	"time"
)

// betweenNights is a pause that no single night's runs have.
const betweenNights = 8 * time.Hour

// Nights sorts runs by their start, and groups those that were made together. A night ends at a
// long pause, or where a scenario comes again in another folder, as it never does in the shards of one suite.
func Nights(runs []Run) (nights [][]Run) {
	type subject struct{ scenario, variant, release, runtime string }
	var sources map[subject]string
	var last Run
	for _, r := range slices.SortedStableFunc(slices.Values(runs), func(a, b Run) int { return a.Started.Compare(b.Started) }) {
		of, source := subject{r.Scenario, r.Variant, r.Release, r.Runtime}, filepath.Dir(r.Dir)
		earlier, seen := sources[of]
		apart := seen && earlier != source || r.Started.Sub(last.Started) > betweenNights
		if nights == nil || !r.Night.Equal(last.Night) || r.Night.IsZero() && apart {
			nights, sources = append(nights, nil), map[subject]string{}
		}
		sources[of], last = source, r
		nights[len(nights)-1] = append(nights[len(nights)-1], r)
	}
	return nights
}
