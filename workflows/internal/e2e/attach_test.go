package e2e

import (
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster/attach"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

const (
	liveSecret = "s3cret/&word"
	liveSystem = `name: live
roles: {store: {ports: [client], command: [no-such-program]}}
client:
  verbs:
    put: {http: "PUT /{key}", body: "{value}"}
    get: {http: "GET /{key}"}
    delete: {http: "DELETE /{key}"}
    flush-all: {http: "DELETE /"}
`
)

// liveStore is somebody else's server, behind TLS and a password. It tells that password to a key that ends in "leak".
type liveStore struct {
	dir     string
	address string
	mu      sync.Mutex
	data    map[string]string
}

func (s *liveStore) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	value, found := s.data[r.URL.Path]
	switch _, password, _ := r.BasicAuth(); {
	case password != liveSecret || strings.HasSuffix(r.URL.Path, "leak"):
		http.Error(w, "not with "+password+" in "+r.Header.Get("Authorization"), http.StatusUnauthorized)
	case r.Method == http.MethodPut:
		body, _ := io.ReadAll(r.Body)
		s.data[r.URL.Path] = string(body)
	case r.Method == http.MethodDelete:
		delete(s.data, r.URL.Path)
	case found:
		fmt.Fprint(w, value)
	default:
		http.NotFound(w, r)
	}
}

func (s *liveStore) write(t *testing.T, name, text string) string {
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(s.dir, name)
}

func newLiveStore(t *testing.T) *liveStore {
	s := &liveStore{dir: t.TempDir(), data: map[string]string{"/k0": "the user's"}}
	server := httptest.NewTLSServer(s)
	t.Cleanup(server.Close)
	t.Setenv("LIVE_USER", "me")
	t.Setenv("LIVE_PASSWORD", liveSecret)
	s.address = server.Listener.Addr().String()
	s.write(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	s.write(t, "live.system.yaml", liveSystem)
	return s
}

// try runs steps with a file that has more in its node, and more at its end.
func (s *liveStore) try(t *testing.T, inNode, more, steps string) ([]reports.Run, error) {
	runtime, err := attach.Load(s.write(t, "site.yaml", fmt.Sprintf("system: live\nnodes: {store-0: {address: %q%s}}\ntls: {ca: ca.pem}\n"+
		"credentials: {user-env: LIVE_USER, password-env: LIVE_PASSWORD}\n%s", s.address, inNode, more)))
	if err != nil {
		t.Fatal(err)
	}
	r := &workflows.Runner{Systems: rocksRunner(t).Systems, Runtime: runtime, Out: t.TempDir()}
	return tryOperand(t, r, scenarioIn(t, s.dir, "system: ./live.system.yaml\nchecks: {linearizable: true}\nsteps: ["+steps+"]"))
}

func (s *liveStore) run(t *testing.T, inNode, more, steps string) reports.Run {
	t.Helper()
	runs, err := s.try(t, inNode, more, steps)
	if err != nil {
		t.Fatal(err)
	}
	return runs[0]
}

func TestAnAttachedRunLeavesNoKeyAndNoSecret(t *testing.T) {
	s := newLiveStore(t)
	before := maps.Clone(s.data)
	run := s.run(t, "", "", "get store-0 k0, put store-0 k0, get store-0 k0, get store-0 leak expect=any")
	expectRun(t, run, reports.ExitOK)
	if !maps.Equal(s.data, before) {
		t.Errorf("the store now has %v", s.data)
	}
	var all strings.Builder
	_ = filepath.WalkDir(run.Dir, func(path string, _ fs.DirEntry, _ error) error {
		text, _ := os.ReadFile(path)
		all.Write(text)
		return nil
	})
	if text := all.String(); strings.Contains(text, "s3cret") || !strings.Contains(text, "not with [secret] in Basic [secret]") {
		t.Errorf("the folder has the secret, or lacks the error that had it:\n%.2000s", text)
	}
}

func TestAnAttachedRunDoesOnlyWhatItsFileLists(t *testing.T) {
	s := newLiveStore(t)
	for steps, want := range map[string]string{
		"kill store-0": "does not list the fault kill", "chaos 1s": "does not list the fault", "wipe store-0": "does not list the fault wipe",
		"flush-all store-0": "could touch more than the run's keys",
	} {
		if _, err := s.try(t, "", "", steps); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", steps, err)
		}
	}
}

func TestTheUsersFaultIsProvenAndUndone(t *testing.T) {
	s := newLiveStore(t)
	const steps = "put store-0 k, pause store-0, get store-0 k"
	faults := func(inject, prove string) string {
		return fmt.Sprintf(`faults: {pause: {inject: %s, prove: %s, undo: [rm, -f, "{node}"]}}`, inject, prove)
	}
	expectRun(t, s.run(t, "", faults(`[touch, "{node}"]`, `[test, -e, "{node}"]`), steps), reports.ExitOK)
	if _, err := os.Stat(filepath.Join(s.dir, "store-0")); err == nil {
		t.Error("the fault is still in force")
	}
	expectRun(t, s.run(t, "", faults(`["true"]`, `["true"]`), steps), reports.ExitInconclusive)
	expectRun(t, s.run(t, "", faults(`["false"]`, `["false"]`), steps), reports.ExitInconclusive)
}
