package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
)

const home = wire.DefaultGraph

// rig is a Server whose clock, stream and PD the test plays.
type rig struct {
	*server
	t   *testing.T
	now time.Duration
	// rev is PD's, and asked what it has been asked.
	rev   uint64
	asked []wire.Fetch
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, server: &server{counters: node.NewCounters()}, rev: 10}
	r.lease = &lease{length: 12 * time.Second, counters: r.counters, now: func() time.Duration { return r.now }}
	r.cache = &cache{graphs: map[string]*cached{}, fetch: func(_ context.Context, request wire.Fetch) (wire.Contents, error) {
		r.asked = append(r.asked, request)
		key := (&snapshot{graph: home}).nameKey(propertyKey, "k")
		value := fmt.Sprintf(`{"name":"k","userdata":{"rev":%d}}`, r.rev)
		return wire.Contents{Record: wire.Record{Rev: r.rev, State: wire.Live}, Full: request.Full, Pairs: []wire.Pair{{Key: key, Value: &value}}}, nil
	}}
	over, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := r.cache.pin(over, home, false); !errors.Is(err, context.Canceled) || r.asked != nil {
		t.Fatalf("a graph was read before it was registered: %v", err)
	}
	r.handshake()
	return r
}

func (r *rig) handshake() { r.cache.registered(map[string]wire.Record{home: {Rev: r.rev}}) }

func (r *rig) frame(from, rev uint64, keys ...string) {
	r.rev = max(r.rev, rev)
	r.cache.invalidate(wire.Frame{Graph: home, From: from, Rev: rev, Keys: keys})
}

// read pins a snapshot, which must take exactly these fetches.
func (r *rig) read(want ...wire.Fetch) *snapshot {
	r.t.Helper()
	r.asked = nil
	for i := range want {
		want[i].Graph = home
	}
	s, err := r.cache.pin(r.t.Context(), home, false)
	if err != nil || !reflect.DeepEqual(r.asked, want) {
		r.t.Fatalf("asked PD %+v, with error %v; want %+v", r.asked, err, want)
	}
	return s
}

func (r *rig) call(method, path, body string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	r.routes().ServeHTTP(reply, httptest.NewRequest(method, path, strings.NewReader(body)))
	return reply
}

func TestCacheFetchesNoMoreThanItMust(t *testing.T) {
	r := newRig(t)
	first := r.read(wire.Fetch{AtLeast: 10, Full: true})
	r.handshake()
	r.read()

	r.frame(10, 14, "a")
	r.frame(14, 20, "b")
	r.read(wire.Fetch{AtLeast: 20, Since: 20, Keys: []string{"a", "b"}})
	if e, _ := first.find(propertyKey, "k"); string(e.UserData["rev"]) != "10" {
		t.Errorf("a pinned snapshot changed to %s", e.UserData["rev"])
	}

	r.rev = 25 // its own commit, whose frame comes later
	r.cache.heardOf(home, 25)
	r.read(wire.Fetch{AtLeast: 25, Since: 20})
	r.frame(20, 25, "c")
	r.read()

	r.frame(27, 30, "d")
	r.read(wire.Fetch{AtLeast: 30, Full: true})

	r.rev = 40
	r.handshake()
	r.read(wire.Fetch{AtLeast: 40, Full: true})

	for range maxFrames + 1 {
		r.frame(r.rev, r.rev+1, "e")
	}
	r.read(wire.Fetch{AtLeast: r.rev, Full: true})
}

func TestGate(t *testing.T) {
	r := newRig(t)
	expect := func(now time.Duration, status int) {
		t.Helper()
		r.now = now
		reply := r.call(http.MethodGet, "/graphs/hugegraph/schema/propertykeys/k", "")
		if retry := reply.Header().Get("Retry-After"); reply.Code != status || (retry != "") != (status == http.StatusServiceUnavailable) {
			t.Errorf("at %s: %d with Retry-After %q, want %d", now, reply.Code, retry, status)
		}
	}
	expect(5*time.Second, http.StatusServiceUnavailable)
	r.lease.renew(time.Second)
	r.lease.disconnected()
	expect(13*time.Second-1, http.StatusOK)
	expect(13*time.Second, http.StatusServiceUnavailable)
	r.now = 20 * time.Second
	r.lease.renew(2 * time.Second)
	expect(20*time.Second, http.StatusServiceUnavailable)
	r.lease.renew(19 * time.Second)
	r.lease.renew(9 * time.Second)
	expect(30*time.Second, http.StatusOK)
	if fenced := r.lease.timeFenced(); fenced != 7*time.Second {
		t.Errorf("fenced for %s, want 7s", fenced)
	}
}

func TestRequestsThatAreTurnedDown(t *testing.T) {
	r := newRig(t)
	r.lease.renew(0)
	const keys = "/graphs/hugegraph/schema/propertykeys"
	for _, c := range []struct{ method, path, body, want string }{
		{http.MethodGet, keys + "/other", "", "404 NotFoundException"},
		{http.MethodDelete, keys + "/other", "", "404 NotFoundException"},
		{http.MethodPut, keys + "/other?action=append", `{"name":"other"}`, "404 NotFoundException"},
		{http.MethodPut, keys + "/k?action=eliminate", `{"name":"k"}`, "400 only action=append"},
		{http.MethodPost, keys, `{"name":`, "400 Unreadable body"},
		{http.MethodPost, keys, `{}`, "400 can't be empty"},
		{http.MethodGet, "/graphs/a%2Fb/schema/propertykeys", "", "400 Invalid graph name"},
		{http.MethodPost, "/graphs/hugegraph", "", "400 ExistedException"},
		{http.MethodDelete, "/graphs/hugegraph", "", "400 sure to drop"},
		{http.MethodDelete, "/graphs/hugegraph/clear", "", "400 sure to delete"},
	} {
		reply := r.call(c.method, c.path, c.body)
		if status, text, _ := strings.Cut(c.want, " "); fmt.Sprint(reply.Code) != status || !strings.Contains(reply.Body.String(), text) {
			t.Errorf("%s %s: got %d %s, want %s", c.method, c.path, reply.Code, reply.Body, c.want)
		}
	}
}
