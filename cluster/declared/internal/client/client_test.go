package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/history"
)

const httpSystem = `name: kv
roles: {store: {ports: [client], command: [server]}}
client:
  verbs:
    put:
      http: POST /kv/{key}?copy={key}
      json: '{"value": "{value}"}'
      replies: [{status: 503, contains: no leader, outcome: refused}]
    get: {http: "GET /kv/{key}"}
`

// serve returns a function that performs operations on a server with that handler.
func serve(t *testing.T, handler http.HandlerFunc) (do func(history.Op) cluster.Reply, stop func()) {
	file, err := spec.Parse("kv.yaml", httpSystem)
	if err != nil {
		t.Fatal(err)
	}
	server, c := httptest.NewServer(handler), New(file, Watch{})
	t.Cleanup(server.Close)
	t.Cleanup(c.Close)
	host, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	target := Target{Role: file.Roles[0], Values: spec.Values{"host": host, "port.client": port}}
	return func(op history.Op) cluster.Reply { return c.Do(t.Context(), target, cluster.Request{Op: op}) },
		func() { c.Close(); server.Close() }
}

func TestKeysAndValuesStayData(t *testing.T) {
	do, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Value string }
		if json.NewDecoder(r.Body).Decode(&body) != nil || r.URL.Path != "/kv/"+body.Value || r.URL.Query().Get("copy") != body.Value {
			http.Error(w, fmt.Sprintf("got %s and %q", r.URL, body.Value), http.StatusBadRequest)
		}
	})
	for _, text := range []string{"..", "a/../b?c=d#e&f", `", "x": "\`, "{value} {host}", "a b+c%20\r\nHost: x", "é"} {
		if reply := do(history.Op{Kind: history.Put, Key: text, Value: &text}); reply.Outcome != history.OK {
			t.Errorf("%q: %s", text, reply.Error)
		}
	}
}

func TestAWriteIsUnknownUnlessTheFileSaysOtherwise(t *testing.T) {
	var received atomic.Int32
	do, stop := serve(t, func(w http.ResponseWriter, r *http.Request) {
		received.Add(1)
		var status int
		var text string
		_, _ = fmt.Sscanf(r.URL.Path, "/kv/%d %q", &status, &text)
		if status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Location", "/kv/200")
		http.Error(w, text, status)
	})
	put := func(key string) history.Outcome {
		return do(history.Op{Kind: history.Put, Key: key, Value: new("1")}).Outcome
	}
	for key, want := range map[string]history.Outcome{
		"200": history.OK, `503 "no leader"`: history.Refused,
		`503 "timed out"`: history.Unknown, "202": history.Unknown, "404": history.Unknown, "307": history.Unknown, "hangs up": history.Unknown,
	} {
		if got := put(key); got != want || received.Swap(0) != 1 {
			t.Errorf("%s: got %s, want %s from one request", key, got, want)
		}
	}
	stop()
	if put("200") != history.Fail {
		t.Error("a request that was never sent is not a failure")
	}
}

func FuzzDriverReply(f *testing.F) {
	f.Add(`{"id":1,"outcome":"ok","value":1}`)
	f.Add(`{"id":1,"outcome":"OK","items":{"a":null},"members":["a",2]}`)
	f.Fuzz(func(t *testing.T, line string) {
		parsed, err := parseDriverReply([]byte(line))
		for _, kind := range []history.Kind{history.Get, history.Scan, history.Put} {
			if reply, wrong := parsed.answer(history.Op{Kind: kind}); err == nil && wrong == nil && reply.Outcome != history.OK && reply.Error == "" {
				t.Errorf("a %s that is %q has no error", kind, reply.Outcome)
			}
		}
	})
}

func TestAFailedProbeShowsTheEndOfItsError(t *testing.T) {
	ready := `ready: {command: [sh, -c, 'seq 500 >&2; echo the cause >&2; exit 1']}, ports`
	file, err := spec.Parse("kv.yaml", strings.Replace(httpSystem, "ports", ready, 1))
	if err != nil {
		t.Fatal(err)
	}
	err = New(file, Watch{}).Ask(t.Context(), Target{Role: file.Roles[0]}, file.Roles[0].Ready)
	if !errors.Is(err, ErrNo) || !strings.HasSuffix(err.Error(), "499 500 the cause") || !strings.Contains(err.Error(), "exit status 1") {
		t.Errorf("got %v", err)
	}
}
