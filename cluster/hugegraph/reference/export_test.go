package reference_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

// whenReady is a console that only uses the nodes.
type whenReady func([]workflows.Endpoint)

func (use whenReady) Ready(nodes []workflows.Endpoint, _ string) { use(nodes) }
func (whenReady) Done(history.Op)                                {}
func (whenReady) Failed(error)                                   {}
func (whenReady) Result(reports.Run)                             {}

func testExport(t *testing.T) {
	for _, tool := range []string{"curl", "jq"} {
		_, err := exec.LookPath(tool)
		testenv.Need(t, err)
	}
	r, file := runner(t, process.New(), "reference", "cluster.pds=1", "cluster.servers=2"), filepath.Join(t.TempDir(), "bug.sh")
	if report, err := r.Export(t.Context(), workflows.Exporting{Run: "testdata/exported.yaml", File: file}); err != nil || report.Exit != reports.ExitOK {
		t.Fatal(err, report.Reasons)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var outputs []string
	failure, err := r.Up(ctx, "hugegraph", strings.NewReader(""), whenReady(func(nodes []workflows.Endpoint) {
		defer stop()
		env := append(os.Environ(), "no_proxy=*")
		for _, node := range nodes {
			if number, isServer := strings.CutPrefix(node.Name, "server-"); isServer {
				env = append(env, "SERVER_"+number+"="+strings.TrimSuffix(node.Addresses[0], "/graphs/hugegraph"))
			}
		}
		for range 2 {
			script := exec.CommandContext(ctx, "bash", file)
			script.Env = env
			output, _ := script.CombinedOutput()
			outputs = append(outputs, string(output))
		}
	}))
	// The second time, the cluster is not new, so the first create is turned down.
	if err != nil || failure != nil || len(outputs) != 2 || outputs[0] != "right\n" || !strings.Contains(outputs[1], "has existed") {
		t.Errorf("the script printed %q: %v, %v", outputs, err, failure)
	}
}
