package fetch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

func TestAReleaseThatCondaForgeLacksGetsItsNeighbours(t *testing.T) {
	const micromamba = `#!/bin/sh
case "$*" in *--quiet*) exit 1;; esac
[ "$1" = search ] || { echo "a ==9.7 does not exist (perhaps a typo or a missing channel)."; exit 1; }
echo '{"result": {"pkgs": [{"version": "10.1"}, {"version": "9.6"}, {"version": "9.6"}, {"version": "odd_one"}]}}'
`
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "micromamba"), []byte(micromamba), 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	t.Setenv("STALEMATE_CACHE", t.TempDir())
	if _, err := CondaForge(t.Context(), "a", "9.7", testenv.Quiet{}); err == nil || !strings.HasSuffix(err.Error(), "nearest to it: 9.6, 10.1") {
		t.Errorf("got %v", err)
	}
}
