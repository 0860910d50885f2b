package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// The table in docs/contributing/architecture.md, kept true. Nothing but cmd names a system
// or a runtime.
func TestFoldersImportOnlyWhatTheyMay(t *testing.T) {
	const module = "github.com/stalemate-dev/stalemate/"
	allowed := map[string][]string{
		"internal":  {"history"},
		"checker":   {"history"},
		"cluster":   {"history"},
		"workloads": {"cluster", "history"},
		"nemesis":   {"cluster", "cluster/network", "history"},
		"compare":   {"checker"},
		"reports":   {"checker", "compare", "history"},
		"cli":       {"checker", "cluster", "history", "reports", "workflows"},
		"workflows": {"checker", "cluster", "cluster/declared", "compare", "history", "nemesis", "reports", "workloads"},
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		folder, _, _ := strings.Cut(strings.TrimPrefix(paths[0], module), "/")
		for _, path := range paths[1:] {
			path, ours := strings.CutPrefix(path, module)
			top, _, _ := strings.Cut(path, "/")
			if ours && folder != "cmd" && top != folder && top != "internal" && !slices.Contains(allowed[folder], path) {
				t.Errorf("%s imports %s", paths[0], path)
			}
		}
	}
}
