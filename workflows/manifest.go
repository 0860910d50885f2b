package workflows

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/stalemate-dev/stalemate/reports"
)

// Manifest is what a suite or shard leaves beside its runs' folders, so that a
// merged report cannot pass for want of a shard or of the end of one.
type Manifest struct {
	Suite    string `json:"suite"`
	Shard    Shard  `json:"shard"`
	Finished bool   `json:"finished"`
	// Unrun are the results that have no folder: skips, mostly.
	Unrun []reports.Run `json:"unrun"`
}

var isManifest = regexp.MustCompile(`^shard-\d+-of-\d+\.json$`).MatchString

// Save writes the manifest in a folder of runs.
func (m Manifest) Save(dir string) error {
	m.Shard = Shard{max(1, m.Shard.Index), max(1, m.Shard.Of)}
	return writeFile(filepath.Join(dir, fmt.Sprintf("shard-%d-of-%d.json", m.Shard.Index, m.Shard.Of)), func(w io.Writer) error {
		return json.NewEncoder(w).Encode(m)
	})
}

// Gaps returns an inconclusive result if the shard did not finish.
func (m Manifest) Gaps() []reports.Run {
	if m.Finished {
		return nil
	}
	return []reports.Run{m.gap("It did not finish, so some of its scenarios were not run.")}
}

func (m Manifest) gap(reason string) reports.Run {
	name := fmt.Sprintf("%s, shard %d/%d", cmp.Or(m.Suite, "the run"), max(1, m.Shard.Index), max(1, m.Shard.Of))
	return inconclusive(name, reason)
}

// mergeManifests adds to some runs those that have no folder, and the gaps.
func mergeManifests(manifests []Manifest, runs []reports.Run) (title string, all []reports.Run) {
	type part struct {
		suite string
		Shard
	}
	seen := map[part]bool{}
	for _, m := range manifests {
		title, runs, seen[part{m.Suite, m.Shard}] = cmp.Or(title, m.Suite), slices.Concat(runs, m.Unrun, m.Gaps()), true
	}
	for _, m := range manifests {
		for m.Shard.Index = 1; m.Shard.Index <= min(m.Shard.Of, maxShards); m.Shard.Index++ {
			if !seen[part{m.Suite, m.Shard}] {
				runs, seen[part{m.Suite, m.Shard}] = append(runs, m.gap("Its results are missing.")), true
			}
		}
	}
	// No shard can tell by itself that the others had nothing to run either.
	if len(runs) > 0 && !slices.ContainsFunc(runs, func(r reports.Run) bool { return r.Verdict != reports.Skipped }) {
		nothing := inconclusive(cmp.Or(title, "the run"), "None of its scenarios can run here: "+runs[0].Reason)
		nothing.Exit = reports.ExitUsage
		runs = append(runs, nothing)
	}
	return title, runs
}
