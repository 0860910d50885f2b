package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster/docker"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func TestAContainerSeesTheServerButNotTheSecretBesideIt(t *testing.T) {
	t.Parallel()
	engine := docker.New("")
	testenv.Need(t, engine.Available(t.Context()))
	dir := starterWith(t, "kv.system.yaml", "    ports:", "    setup: [sh, -c, 'cd \"$0\" && test -e server.py && test ! -e .env', '{here}']\n    ports:")
	if err := os.WriteFile(filepath.Join(dir, ".env"), []byte("TOKEN=1"), 0o600); err != nil {
		t.Fatal(err)
	}
	runner := &workflows.Runner{Systems: rocksRunner(t).Systems, Runtime: engine, Out: t.TempDir()}
	runs, err := tryOperand(t, runner, scenarioIn(t, dir, "system: ./kv.system.yaml\nsteps: [put store-0 k, get store-0 k]"))
	if err != nil {
		t.Fatal(err)
	}
	expectRun(t, runs[0], reports.ExitOK)
}
