package rundir

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/reports"
)

// MaxShards is the most parts that a run can be split into.
const MaxShards = 256

// Shard is one of several parts of a run, counted from 1. The zero value is
// the whole.
type Shard struct {
	Index int `json:"index"`
	Of    int `json:"of"`
}

// ParseShard reads "I/N".
func ParseShard(text string) (s Shard, err error) {
	index, of, _ := strings.Cut(strings.ReplaceAll(text, " ", ""), "/")
	s.Index, _ = strconv.Atoi(index)
	s.Of, _ = strconv.Atoi(of)
	if s.Index < 1 || s.Index > s.Of || s.Of > MaxShards {
		return s, fmt.Errorf("--shard is %.40q; write I/N, such as 1/4, with I from 1 to N and N at most %d", text, MaxShards)
	}
	return s, nil
}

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
	return Inconclusive(name, reason)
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
		for m.Shard.Index = 1; m.Shard.Index <= min(m.Shard.Of, MaxShards); m.Shard.Index++ {
			if !seen[part{m.Suite, m.Shard}] {
				runs, seen[part{m.Suite, m.Shard}] = append(runs, m.gap("Its results are missing.")), true
			}
		}
	}
	// No shard can tell by itself that the others had nothing to run either.
	if len(runs) > 0 && !slices.ContainsFunc(runs, func(r reports.Run) bool { return r.Verdict != reports.Skipped }) {
		nothing := Inconclusive(cmp.Or(title, "the run"), "None of its scenarios can run here: "+runs[0].Reason)
		nothing.Exit = reports.ExitUsage
		runs = append(runs, nothing)
	}
	return title, runs
}
