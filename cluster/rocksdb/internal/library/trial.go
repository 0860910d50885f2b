package library

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
)

// Trial is a scratch database, which shows what a library makes of a node's
// options taken together.
type Trial struct {
	capi.Opening
	// Writes are the ways in which the scenario writes.
	Writes []capi.Durability
}

// TrialResult is what came of a Trial.
type TrialResult struct {
	// Refusal says why the library will not open or write with these options.
	Refusal string
	// OptionsFile has the values in force, as the library wrote them down.
	OptionsFile string
}

// run fails only for a reason other than the options, such as a full disk.
func (t Trial) run(library *capi.Library) (TrialResult, error) {
	db, err := library.Open(t.Opening)
	if err != nil {
		return refusal("cannot open", err)
	}
	defer db.Close()
	for _, d := range t.Writes {
		if err := db.Write([]capi.Entry{{Family: family.Default, Key: "trial"}}, d, false); err != nil {
			return refusal(fmt.Sprintf("cannot write with wal=%t sync=%t", !d.NoWAL, d.Sync), err)
		}
	}
	names, _ := fs.Glob(os.DirFS(t.Data), "OPTIONS-*[0-9]")
	if len(names) == 0 {
		return TrialResult{}, fmt.Errorf("it wrote no OPTIONS file in %s", t.Data)
	}
	text, err := os.ReadFile(filepath.Join(t.Data, slices.Max(names)))
	return TrialResult{OptionsFile: string(text)}, err
}

func refusal(what string, err error) (TrialResult, error) {
	for _, prefix := range []string{"Invalid argument", "Not implemented"} {
		if strings.HasPrefix(err.Error(), prefix) {
			return TrialResult{Refusal: what + ": " + err.Error()}, nil
		}
	}
	return TrialResult{}, fmt.Errorf("%s: %w", what, err)
}
