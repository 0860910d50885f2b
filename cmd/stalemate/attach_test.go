package main

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

const (
	// Every part of liveToken that a test looks for is in capitals, which no encoding of JSON's or a URL's changes.
	liveToken  = "TOP/SECRET+WORDS&MORE=="
	liveSystem = `name: live
timeout: 1s
settings: {bucket: usual}
roles: {store: {ports: [client], command: [no-such-program]}}
client:
  verbs:
    put: {http: "PUT /{setting.bucket}/{key}", body: "{value}"}
    get: {http: "GET /{setting.bucket}/{key}"}
    delete: {http: "DELETE /{setting.bucket}/{key}"}
`
)

// liveSite is a folder with a file for --attach, and the server that the file names.
type liveSite struct {
	t   *testing.T
	dir string
	env []string

	mu   sync.Mutex
	data map[string]string
}

// newLiveSite starts a store. odd sees each request first, and reports whether it has answered.
func newLiveSite(t *testing.T, odd func(w http.ResponseWriter, r *http.Request) bool) *liveSite {
	s := &liveSite{t: t, dir: t.TempDir(), data: map[string]string{"/usual/mine": "the user's"}}
	s.env = append(os.Environ(), "STALEMATE_CACHE="+t.TempDir(), "LIVE_TOKEN="+liveToken)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if odd != nil && odd(w, r) {
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		switch value, found := s.data[r.URL.Path]; {
		case r.Method == http.MethodPut:
			s.data[r.URL.Path] = string(body)
		case !found:
			http.NotFound(w, r)
		case r.Method == http.MethodDelete:
			delete(s.data, r.URL.Path)
		default:
			fmt.Fprint(w, value)
		}
	}))
	t.Cleanup(server.Close)
	s.write("live.system.yaml", liveSystem)
	s.write("site.yaml", fmt.Sprintf("system: live\nnodes: {store-0: {address: %q}}\ncredentials: {token-env: LIVE_TOKEN}\n", server.Listener.Addr()))
	return s
}

func (s *liveSite) write(name, text string) {
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func (s *liveSite) keys() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.data))
}

func (s *liveSite) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), "stalemate", append(args, "--attach=site.yaml")...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

func (s *liveSite) scenario(steps string) *exec.Cmd {
	s.write("my.yaml", "system: ./live.system.yaml\nchecks: {linearizable: true}\nsteps: ["+steps+"]\n")
	return s.command("run", "my.yaml")
}

// expect runs a command, and also fails if it shows or stores the token.
func (s *liveSite) expect(cmd *exec.Cmd, status int, pattern string) {
	s.t.Helper()
	out, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != status || !regexp.MustCompile(pattern).Match(out) {
		s.t.Errorf("exit status %d; want %d and %s, in:\n%s", got, status, pattern, out)
	}
	_ = filepath.WalkDir(filepath.Join(s.dir, "runs"), func(path string, _ fs.DirEntry, _ error) error {
		text, _ := os.ReadFile(path)
		out = append(out, text...)
		return nil
	})
	if leak := regexp.MustCompile(`.{0,60}\b(TOP|SECRET|WORDS|MORE)\b.{0,60}`).Find(out); leak != nil {
		s.t.Errorf("the token got out: %s", leak)
	}
}

func TestATokenThatAServerQuotesIsHidden(t *testing.T) {
	for name, quote := range map[string]func(header string) (status int, body string){
		"in JSON": func(header string) (int, string) {
			text, _ := json.Marshal(header)
			return 500, strings.ReplaceAll(string(text), "/", `\/`)
		},
		"in a path":  func(header string) (int, string) { return 500, url.PathEscape(header) },
		"as a value": func(header string) (int, string) { return 200, "sign in again: " + header },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newLiveSite(t, func(w http.ResponseWriter, r *http.Request) bool {
				status, body := quote(r.Header.Get("Authorization"))
				if !strings.HasSuffix(r.URL.Path, "echo") {
					return false
				}
				w.WriteHeader(status)
				fmt.Fprint(w, body)
				return true
			})
			s.expect(s.scenario("get store-0 echo"), 1, `\[secret\]`)
		})
	}
}

func TestATokenThatADriverPrintsIsHidden(t *testing.T) {
	t.Parallel()
	s := newLiveSite(t, nil)
	s.write("live.system.yaml", "name: live\nroles: {store: {ports: [client], command: [none]}}\nclient: {driver: [sh, driver.sh], verbs: [put, get, delete]}\n")
	s.write("driver.sh", `read -r request
printf %s "${LIVE_TOKEN%%+*}" >&2; sleep 0.2; echo "+${LIVE_TOKEN#*+}" >&2
printf '{"id":1,"outcome":"ok","value":null,"padding":"%0245d %s"}\n' 0 "$LIVE_TOKEN"
read -r request; echo no reply`)
	s.expect(s.scenario("get store-0 k"), 3, `standard error ends: \[secret\]`)
}

// The values that a run writes are small numbers.
func TestAShortPasswordDoesNotSpoilTheRunsOwnValues(t *testing.T) {
	t.Parallel()
	s := newLiveSite(t, nil)
	s.env = append(s.env, "LIVE_TOKEN=1")
	s.expect(s.scenario("put store-0 k, get store-0 k"), 0, `(?m)^held`)
}

func TestRejectedCredentialsAreNoFinding(t *testing.T) {
	for name, rejects := range map[string]func(r *http.Request, stepsSeen bool) bool{
		"no writes":  func(r *http.Request, _ bool) bool { return r.Method == http.MethodPut },
		"no deletes": func(r *http.Request, _ bool) bool { return r.Method == http.MethodDelete },
		"expired":    func(r *http.Request, stepsSeen bool) bool { return stepsSeen && r.Method == http.MethodGet },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var stepsSeen atomic.Bool
			s := newLiveSite(t, func(w http.ResponseWriter, r *http.Request) bool {
				if strings.HasSuffix(r.URL.Path, "_k") {
					stepsSeen.Store(true)
				}
				if !rejects(r, stepsSeen.Load()) {
					return false
				}
				http.Error(w, "not with "+r.Header.Get("Authorization"), http.StatusUnauthorized)
				return true
			})
			s.expect(s.scenario("put store-0 k, get store-0 k"), 3, `store-0 rejects the credentials`)
			if stepsSeen.Load() != (name == "expired") || len(s.keys()) != 1 {
				t.Errorf("steps were taken: %v; the store has %v", stepsSeen.Load(), s.keys())
			}
		})
	}
}

func TestCredentialsThatExpireBehindADriverAreNoFinding(t *testing.T) {
	for name, c := range map[string]struct {
		// The driver answers with this error once it is asked for the key k, and then for the keys that match.
		error, keys string
		status      int
		want        string
	}{
		"expired":        {"rpc error: token has expired", "*", 3, `store-0 rejects the credentials`},
		"another error":  {"internal error", "*", 1, `wrong.outcome`},
		"one key closed": {"permission denied", `*'_k"'*`, 1, `wrong.outcome`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newLiveSite(t, nil)
			s.write("live.system.yaml", "name: live\ntimeout: 3s\nroles: {store: {ports: [client], command: [none]}}\nclient: {driver: [sh, driver.sh], verbs: [put, get, delete]}\n")
			s.write("driver.sh", fmt.Sprintf(`while read -r request; do
  reply='"outcome":"ok","value":null'
  case $request in *'_k"'*) late=1;; esac
  [ "$late" ] && case $request in %s) reply='"outcome":"fail","error":"%s"';; esac
  echo "${request%%%%,*},$reply}"
done`, c.keys, c.error))
			cmd := s.scenario("get store-0 k")
			cmd.Args = append(cmd.Args, "--set=audit=false")
			s.expect(cmd, c.status, c.want)
		})
	}
}

func TestAWriteThatLandsLateIsRemoved(t *testing.T) {
	t.Parallel()
	s := newLiveSite(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "late") {
			time.Sleep(time.Second)
		}
		return false
	})
	s.write("live.system.yaml", strings.Replace(liveSystem, "timeout: 1s", "timeout: 3s", 1))
	s.expect(s.scenario("put store-0 k, get store-0 k, put store-0 late timeout=50ms expect=any"), 0, `\(late\) may remain`)
	if len(s.keys()) != 1 {
		t.Errorf("the store has %v", s.keys())
	}
	s.expect(s.command("clean"), 0, `removed 1 key`)
	s.expect(s.command("clean"), 0, `nothing to remove`)
}

func TestTheKeysOfAKilledRunAreRemoved(t *testing.T) {
	for _, by := range []string{"the guard", "clean"} {
		t.Run(by, func(t *testing.T) {
			t.Parallel()
			s := newLiveSite(t, nil)
			cmd := s.scenario("put store-0 a, put store-0 b, sleep 10m")
			cmd.Args = append(cmd.Args, "--set=cluster.bucket=other")
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			eventually(t, "the keys are there", func() bool {
				return slices.ContainsFunc(s.keys(), func(key string) bool { return strings.HasSuffix(key, "_b") })
			})
			if by == "clean" {
				s.expect(s.command("clean"), 0, `nothing to remove`) // the run is alive
				children, _ := (&process.Process{Pid: int32(cmd.Process.Pid)}).Children()
				for _, guard := range children {
					_ = guard.Kill()
				}
			}
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
			if by == "clean" {
				s.expect(s.command("clean"), 0, `removed 3 keys`)
			}
			eventually(t, "the keys have gone", func() bool { return slices.Equal(s.keys(), []string{"/usual/mine"}) })
			s.expect(s.command("clean"), 0, `nothing to remove`) // this waits for the guard
		})
	}
}

func TestADriversChildrenEndWithAKilledHarness(t *testing.T) {
	t.Parallel()
	s := newLiveSite(t, nil)
	s.write("live.system.yaml", "name: live\nroles: {store: {ports: [client], command: [none]}}\nclient: {driver: [sh, driver.sh], verbs: [put, get, delete]}\n")
	s.write("driver.sh", `sleep 300 & echo $! >>pids; (setsid sleep 300 & echo $! >>pids); exec sleep 300`)
	cmd := s.scenario("get store-0 k")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var pids []string
	eventually(t, "the children have started", func() bool {
		text, _ := os.ReadFile(filepath.Join(s.dir, "pids"))
		pids = strings.Fields(string(text))
		return len(pids) == 2
	})
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	for _, word := range pids {
		pid, _ := strconv.Atoi(word)
		eventually(t, "process "+word+" has ended", func() bool { return syscall.Kill(pid, 0) != nil })
	}
}

func TestSigningInToEtcd(t *testing.T) {
	t.Parallel()
	_, missing := exec.LookPath("etcd")
	testenv.Need(t, missing)
	s, address := newLiveSite(t, nil), freeAddress(t)
	// A token that lasts a second must be renewed during the run.
	etcd := exec.CommandContext(t.Context(), "etcd", "--data-dir="+t.TempDir(), "--bcrypt-cost=4", "--auth-token-ttl=1", "--listen-peer-urls=http://127.0.0.1:0",
		"--listen-client-urls=http://"+address, "--advertise-client-urls=http://"+address)
	if err := etcd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = etcd.Wait() })
	for _, call := range [][2]string{
		{"user/add", fmt.Sprintf(`{"name": "root", "password": %q}`, liveToken)}, {"role/add", `{"name": "root"}`},
		{"user/grant", `{"user": "root", "role": "root"}`}, {"enable", "{}"},
	} {
		eventually(t, "etcd takes "+call[0], func() bool {
			reply, err := http.Post("http://"+address+"/v3/auth/"+call[0], "application/json", strings.NewReader(call[1]))
			return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
		})
	}
	s.env = append(s.env, "LIVE_USER=root", "WRONG=wrong-password")
	s.write("my.yaml", "system: etcd\nchecks: {linearizable: true}\nsteps: [put member-0 k, sleep 3s, get member-0 k]\n")
	run := func(credentials string) *exec.Cmd {
		s.write("site.yaml", fmt.Sprintf("system: etcd\nnodes: {member-0: {address: %q}}\ncredentials: {%s}\n", address, credentials))
		return s.command("run", "my.yaml")
	}
	s.expect(run("user-env: LIVE_USER, password-env: LIVE_TOKEN"), 0, `(?m)^held`)
	s.expect(run("user-env: LIVE_USER, password-env: WRONG"), 3, `did not start.*credentials were rejected`)
	s.expect(run("token-env: WRONG"), 3, `did not start.*rejects the credentials`)
	s.expect(run(""), 3, `did not start.*user name is empty`)
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}
