package cluster

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestSweepTakesOnlyDeadRuns(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	live, err := NewWorkspace()
	if err != nil {
		t.Fatal(err)
	}
	defer live.Close()
	dead, err := NewWorkspace()
	if err != nil {
		t.Fatal(err)
	}
	dead.lock.Close() // as the kernel does when a harness dies
	if removed, err := SweepWorkspaces(); err != nil || !slices.Equal(removed, []string{dead.Dir}) {
		t.Errorf("removed %v, %v; want %s", removed, err, dead.Dir)
	}
	if Abandoned(live.Dir) || !Abandoned(dead.Dir) {
		t.Error("the live run should be the only one alive")
	}
}

func TestMemoryWorkspaceObeysTMPDIR(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	w, err := NewMemoryWorkspace()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	if filepath.Dir(w.Dir) != rootIn(dir) {
		t.Errorf("it is %s", w.Dir)
	}
}
