package declared_test

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

func TestWhoseFailuresAFaultCanExcuse(t *testing.T) {
	const (
		follows = "peers: {first: {role: a, each: '{host}'}}"
		stale   = "promises: {may-be-stale: [b]}\n"
	)
	for name, c := range map[string]struct{ b, c, promises, want string }{
		"strangers":              {"", "", "", "map[a-0:[] b-0:[] c-0:[]]"},
		"peers":                  {follows, "", "", "map[a-0:[b-0] b-0:[a-0] c-0:[]]"},
		"through another role":   {follows, "after: [b]", "", "map[a-0:[b-0 c-0] b-0:[a-0 c-0] c-0:[a-0 b-0]]"},
		"a stale copy":           {follows + ", verbs: [get]", "", stale, "map[a-0:[b-0] b-0:[] c-0:[]]"},
		"stale, and takes a put": {follows, "", stale, "map[a-0:[b-0] b-0:[a-0] c-0:[]]"},
		"two of a role":          {"count: 2", "", "", "map[a-0:[] b-0:[] b-1:[] c-0:[]]"},
		"two that elect":         {"count: 2, leader: {http: 'GET /'}", "", "", "map[a-0:[] b-0:[b-1] b-1:[b-0] c-0:[]]"},
	} {
		const role = "ports: [client], command: [server, '{port}']"
		plan := configure(t, fmt.Sprintf("roles: {a: {%s}, b: {%[1]s, %s}, c: {%[1]s, %[3]s}}\n%sclient: {verbs: {get: {http: 'GET /{key}'}, put: {http: 'PUT /{key}', body: '{value}'}}}",
			role, c.b, c.c, c.promises))
		if got := fmt.Sprint(plan.Layout().Reach); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestWhichFailuresTheSystemExcuses(t *testing.T) {
	const fails = "{http: 'PUT /{key}', body: '{value}', replies: [{status: [404], outcome: fail}]}"
	c, err := startListeningOn(t, "{host}", "get: {http: 'GET /{key}'}, put: "+fails+", create: "+fails)
	if err != nil {
		t.Fatal(err)
	}
	const name = "store-0"
	expect := func(when string, kind history.Kind, want history.Excuse) {
		t.Helper()
		reply := c.Do(t.Context(), cluster.Request{Op: history.Op{Node: name, Kind: kind, Key: "k", Value: new("1")}})
		if reply.Outcome == history.OK || reply.Excuse() != want {
			t.Errorf("%s, a %s gave %+v; want a failure with the excuse %q", when, kind, reply, want)
		}
	}
	kill := func() {
		process := c.Node(name).Process()
		if err := c.Node(name).Signal(t.Context(), syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		<-process.Done
	}
	restart := func() {
		if err := c.(cluster.Restarter).Restart(t.Context(), name); err != nil {
			t.Fatal(err)
		}
		if reply := c.Recover(t.Context(), cluster.Request{Op: history.Op{Node: name}}); reply.Outcome != history.OK {
			t.Fatal(reply.Error)
		}
	}

	expect("with no fault", history.Put, "")
	expect("with no fault", history.Create, history.BySystem)
	over := c.(cluster.Observer).Disturb(cluster.Disturbance{Node: name, FailsCalls: true})
	expect("while file calls fail", history.Put, history.ByInjectedError)
	kill()
	restart()
	over()
	expect("in a life that met the errors", history.Put, history.ByInjectedError)
	kill()
	restart()
	expect("in the next life", history.Put, "")
	kill()
	expect("on a dead node", history.Create, "")
}

func TestSeveralNodesGetTimeForAnElection(t *testing.T) {
	for count, want := range map[int]time.Duration{1: 2 * time.Second, 3: 9 * time.Second} {
		plan := configure(t, fmt.Sprintf("timeout: 2s\nstart-timeout: 9s\nroles: {a: {count: %d, ports: [client], command: [server, '{port}']}}\n"+
			"client: {verbs: {get: {http: 'GET /{key}'}}}", count))
		if got := plan.Layout().Recovery; got != want {
			t.Errorf("%d nodes get %v to recover, want %v", count, got, want)
		}
	}
}
