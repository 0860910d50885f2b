package attach_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/attach"
	"github.com/stalemate-dev/stalemate/cluster/declared"
	"github.com/stalemate-dev/stalemate/history"
)

// describe is --dry-run for one fault, on a pod that only an API server of the test's own has. Any request that could change something fails the test.
func describe(t *testing.T, fault history.Kind, podSpec, more string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/pods") && r.URL.Query().Get("dryRun") != "All" {
			t.Errorf("got %s %s", r.Method, r.URL)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"items": [{"metadata": {"name": "a-0", "ownerReferences": [{"kind": "StatefulSet", "name": "a", "controller": true}]},
			"spec": {%s}, "status": {"phase": "Running", "podIP": "127.0.0.1"}}]}`, podSpec)
	}))
	defer server.Close()
	dir := t.TempDir()
	for name, text := range map[string]string{
		"kubeconfig": fmt.Sprintf("current-context: c\ncontexts: [{name: c, context: {cluster: c}}]\nclusters: [{name: c, cluster: {server: %q}}]", server.URL),
		"site.yaml":  "system: etcd\nnodes: {member-0: {pod: a-0, address: ':1'}}\npods: {kubeconfig: kubeconfig, namespace: n, selector: a, faults: [kill, pause]" + more + "}",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	runtime, err := attach.Load(filepath.Join(dir, "site.yaml"))
	if err != nil {
		return err.Error()
	}
	whole, _ := declared.Etcd().Configure(func(any) error { return nil })
	plan, err := runtime.Adapt(declared.Etcd(), whole)
	if err != nil || plan.Admit(cluster.Request{Op: history.Op{Kind: fault, Node: "member-0", Fault: true}}) != nil {
		t.Fatal(err)
	}
	lines, err := runtime.Describe(t.Context())
	if err != nil {
		return err.Error()
	}
	return lines[len(lines)-1]
}

func TestADryRunSaysWhatAFaultWouldDo(t *testing.T) {
	const server = `"containers": [{"name": "proxy"}, {"name": "db", "volumeMounts": [{"name": "data"}]}]`
	for _, c := range []struct {
		fault           history.Kind
		pod, more, want string
	}{
		{"pause", server + `, "hostPID": true`, "", `site.yaml:2: pause member-0 is refused: pod a-0 has hostPID`},
		{"pause", server, ", container: db", `^pause member-0: .* of container db in pod n/a-0$`},
		{"kill", server + `, "volumes": [{"name": "data", "persistentVolumeClaim": {}}]`, ", container: db", `^kill member-0: evicts pod n/a-0, .* StatefulSet a to make it again$`},
		{"kill", server + `, "volumes": [{"name": "data", "ephemeral": {}}]`, ", container: db", `refused: .*volume data is erased.*allow: \[volume/data, container-files\]`},
		{"kill", server + `, "volumes": [{"name": "data", "emptyDir": {}}]`, ", allow: [volume/other, container-files]", `refused: .*volume data is erased`},
		{"kill", server + `, "volumes": [{"name": "data", "emptyDir": {}}]`, ", allow: [volume/data, container-files]", `^kill member-0: evicts .*; its volume data is erased`},
	} {
		if got := describe(t, c.fault, c.pod, c.more); !regexp.MustCompile(c.want).MatchString(got) {
			t.Errorf("got %q, want %s", got, c.want)
		}
	}
}
