package worker

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/reexec"
)

// reportProgram writes a page in its working folder.
const reportProgram reexec.Program = "__report"

func init() {
	reportProgram.Serve(func([]string) error { return os.WriteFile("index.html", []byte("the run's"), 0o600) })
}

func TestAWorkerWaitsForItsClientAndSparesTheUsersFiles(t *testing.T) {
	there, here := t.TempDir(), t.TempDir()
	if err := os.WriteFile(filepath.Join(here, "index.html"), []byte("the user's"), 0o600); err != nil {
		t.Fatal(err)
	}
	program, _ := Program.Command(there, there, "", string(reportProgram))
	cmd := exec.CommandContext(t.Context(), program.Path, program.Args...)
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if status, err := Receive(output, cluster.Worker{Out: here, Stdout: io.Discard, Stderr: io.Discard}); status != 0 || err != nil {
		t.Fatal(status, err)
	}
	for name, want := range map[string]string{"index.html": "the user's", "index-2.html": "the run's"} {
		if got, _ := os.ReadFile(filepath.Join(here, name)); string(got) != want {
			t.Errorf("%s has %q", name, got)
		}
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case err := <-ended:
		t.Fatal("it ended before its client had said that all had arrived: ", err)
	case <-time.After(200 * time.Millisecond):
	}
	input.Close()
	if <-ended != nil {
		t.Error("it failed at the end of its input")
	}
}
