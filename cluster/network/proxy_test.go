package network_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/network"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// quiet is how long a test waits to see that nothing arrives.
const quiet = 50 * time.Millisecond

// rig is a proxy from nodes a and c to node b. Both routes share a listener.
type rig struct {
	*network.Proxy
	t      *testing.T
	front  netip.AddrPort
	server *net.TCPListener
}

var sources = map[string]netip.Addr{"a": netip.MustParseAddr("127.0.0.1"), "c": netip.MustParseAddr("127.0.0.3")}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRig(t *testing.T) *rig {
	server, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	t.Cleanup(func() { server.Close() })
	target := server.Addr().(*net.TCPAddr).AddrPort()
	r := &rig{t: t, server: server, front: netip.AddrPortFrom(netip.MustParseAddr("127.0.0.2"), target.Port())}
	var routes []network.Route
	for name, source := range sources {
		routes = append(routes, network.Route{From: name, To: "b", Listen: r.front, Source: source, Target: target})
	}
	r.Proxy, err = network.Start(routes)
	check(t, err)
	t.Cleanup(r.Close)
	return r
}

func (r *rig) tryDial(source netip.Addr) (net.Conn, error) {
	conn, err := (&net.Dialer{LocalAddr: &net.TCPAddr{IP: source.AsSlice()}}).Dial("tcp", r.front.String())
	if err == nil {
		r.t.Cleanup(func() { conn.Close() })
	}
	return conn, err
}

func (r *rig) dial(from string) net.Conn {
	conn, err := r.tryDial(sources[from])
	check(r.t, err)
	return conn
}

func (r *rig) accept(within time.Duration) (net.Conn, error) {
	check(r.t, r.server.SetDeadline(time.Now().Add(within)))
	conn, err := r.server.Accept()
	if err == nil {
		r.t.Cleanup(func() { conn.Close() })
	}
	return conn, err
}

func (r *rig) connect(from string) (client, server net.Conn) {
	client = r.dial(from)
	server, err := r.accept(time.Minute)
	check(r.t, err)
	return client, server
}

func (r *rig) impair(node, peer string, how cluster.Impairment) func() cluster.Held {
	lift, err := r.Impair(node, []string{peer}, how)
	check(r.t, err)
	return lift
}

func (r *rig) send(conn net.Conn, text string) {
	_, err := io.WriteString(conn, text)
	check(r.t, err)
}

func (r *rig) expect(conn net.Conn, want string) {
	r.t.Helper()
	got := make([]byte, len(want))
	check(r.t, conn.SetReadDeadline(time.Now().Add(time.Minute)))
	if _, err := io.ReadFull(conn, got); err != nil || string(got) != want {
		r.t.Fatalf("read %q, %v; want %q", got, err, want)
	}
}

func (r *rig) expectError(conn net.Conn, within time.Duration, want error) {
	r.t.Helper()
	check(r.t, conn.SetReadDeadline(time.Now().Add(within)))
	if n, err := conn.Read(make([]byte, 1)); !errors.Is(err, want) {
		r.t.Fatalf("read %d bytes, %v; want %v", n, err, want)
	}
}

func (r *rig) expectSilence(conn net.Conn) {
	r.t.Helper()
	r.expectError(conn, quiet, os.ErrDeadlineExceeded)
}

// expectReset takes the reset wherever it shows: a quick one fails the dial.
func (r *rig) expectReset(source netip.Addr) {
	r.t.Helper()
	if conn, err := r.tryDial(source); !errors.Is(err, syscall.ECONNRESET) {
		check(r.t, err)
		r.expectError(conn, time.Minute, syscall.ECONNRESET)
	}
}

func (r *rig) awaitSent(node string, n int64) {
	for r.Sent(node) < n {
		time.Sleep(time.Millisecond)
	}
}

func TestStallHoldsOneLinkAndLosesNothing(t *testing.T) {
	r := newRig(t)
	client, server := r.connect("a")
	other, otherServer := r.connect("c")
	lift := r.impair("b", "a", cluster.Impairment{Stall: true})
	r.send(client, "ask")
	r.send(server, "answer")
	server.Close()
	r.send(other, "free")
	r.expect(otherServer, "free")
	r.awaitSent("a", 3)
	r.awaitSent("b", 6)
	r.expectSilence(client)
	if held := lift(); held != (cluster.Held{Bytes: 9}) {
		t.Errorf("held %+v, want 9 bytes", held)
	}
	r.expect(client, "answer")
	r.expectError(client, time.Minute, io.EOF)
}

func TestStallHoldsNewConnections(t *testing.T) {
	r := newRig(t)
	var met atomic.Bool
	lift := r.impair("a", "b", cluster.Impairment{Stall: true, Met: &met})
	if met.Load() {
		t.Error("met traffic before there was any")
	}
	r.send(r.dial("a"), "early")
	r.awaitSent("a", 5)
	if _, err := r.accept(quiet); err == nil {
		t.Fatal("the connection got through")
	}
	if held := lift(); held != (cluster.Held{Bytes: 5, Connections: 1}) || !met.Load() {
		t.Errorf("held %+v, want 5 bytes and 1 connection", held)
	}
	server, err := r.accept(time.Minute)
	check(t, err)
	r.expect(server, "early")
}

// node is a name and an address, on a network that it shares with the others.
type node struct {
	cluster.Node
	name string
}

func (n node) Name() string { return n.name }

func (n node) Addr() netip.Addr { return sources[n.name] }

func side(names ...string) (nodes []cluster.Node) {
	for _, name := range names {
		nodes = append(nodes, node{name: name})
	}
	return nodes
}

// links is the rig as a cluster shows it.
type links struct{ *network.Proxy }

func (l links) Impair(node, peer string, how cluster.Impairment) (func() cluster.Held, error) {
	return l.Proxy.Impair(node, []string{peer}, how)
}

func (r *rig) partition(name string, peers ...string) (func(context.Context) (network.Blocked, error), error) {
	return network.Partition(r.t.Context(), links{r.Proxy}, node{name: name}, side(peers...))
}

func TestPartitionPartsANodeFromItsPeersAndNoOthers(t *testing.T) {
	r := newRig(t)
	a, fromA := r.connect("a")
	c, fromC := r.connect("c")
	healA, err := r.partition("b", "a")
	check(t, err)
	r.send(a, "up")
	r.send(fromA, "down")
	r.send(c, "free")
	r.expect(fromC, "free")
	r.awaitSent("a", 2)
	r.awaitSent("b", 4)

	healBoth, err := r.partition("b", "a", "c")
	check(t, err)
	r.send(c, "held")
	r.expectSilence(fromC)
	if blocked, err := healA(t.Context()); err != nil || blocked.Bytes != 6 {
		t.Errorf("blocked %+v, with error %v; want 6 bytes", blocked, err)
	}
	r.expectSilence(a)
	r.expectSilence(fromA)
	_, err = healBoth(t.Context())
	check(t, err)
	r.expect(fromA, "up")
	r.expect(a, "down")
	r.expect(fromC, "held")
}

func TestAPartitionThatCannotBeMadeChangesNothing(t *testing.T) {
	r := newRig(t)
	_, err := r.partition("a", "b", "c")
	if _, ok := errors.AsType[*cluster.UnsupportedError](err); !ok {
		t.Errorf("a and c have no route, and the error is %v", err)
	}
	client, server := r.connect("a")
	r.send(client, "free")
	r.expect(server, "free")
}

func TestOneWayStall(t *testing.T) {
	r := newRig(t)
	lift := r.impair("b", "a", cluster.Impairment{Stall: true, OneWay: true})
	client, server := r.connect("a")
	r.send(client, "ask")
	r.expect(server, "ask")
	r.send(server, "answer")
	r.expectSilence(client)
	lift()
	r.expect(client, "answer")
}

func TestDelaysAddUpAndLift(t *testing.T) {
	r := newRig(t)
	client, server := r.connect("a")
	r.impair("a", "b", cluster.Impairment{Delay: quiet})
	r.impair("a", "b", cluster.Impairment{Delay: quiet})
	sent := time.Now()
	r.send(client, "x")
	r.expect(server, "x")
	if time.Since(sent) < 2*quiet {
		t.Errorf("arrived after %s, want at least %s", time.Since(sent), 2*quiet)
	}
	lift := r.impair("a", "b", cluster.Impairment{Delay: time.Hour})
	r.send(server, "y")
	r.expectSilence(client)
	lift()
	r.expect(client, "y")
}

func TestCutResetsOldAndNewConnections(t *testing.T) {
	r := newRig(t)
	client, server := r.connect("a")
	r.send(server, "up")
	r.expect(client, "up")
	lift := r.impair("a", "b", cluster.Impairment{Cut: true})
	r.expectError(client, time.Minute, syscall.ECONNRESET)
	r.expectError(server, time.Minute, syscall.ECONNRESET)
	r.expectReset(sources["a"])
	if held := lift(); held != (cluster.Held{Connections: 2}) {
		t.Errorf("held %+v, want 2 connections", held)
	}
	client, server = r.connect("a")
	r.send(client, "again")
	r.expect(server, "again")
}

func TestStrangersAndDeadTargetsAreReset(t *testing.T) {
	r := newRig(t)
	r.expectReset(netip.MustParseAddr("127.0.0.4"))
	r.server.Close()
	r.expectReset(sources["a"])
	if _, err := r.Impair("a", []string{"c"}, cluster.Impairment{Stall: true}); err == nil {
		t.Error("stalled a link that does not exist")
	}
}

func TestStreamsSurviveAnySeriesOfStallsAndDelays(t *testing.T) {
	r := newRig(t)
	testenv.Property(t, func(t *rapid.T) {
		client, server := r.connect("a")
		defer client.Close()
		go func() { _, _ = io.Copy(server, server); server.Close() }()
		echoed := make(chan []byte)
		go func() { all, _ := io.ReadAll(client); echoed <- all }()
		var sent []byte
		var lifts []func() cluster.Held
		random := rand.NewChaCha8([32]byte{})
		for _, size := range rapid.SliceOfN(rapid.IntRange(0, 100_000), 1, 8).Draw(t, "writes") {
			how := cluster.Impairment{Stall: rapid.Bool().Draw(t, "stall"), OneWay: rapid.Bool().Draw(t, "one way")}
			if !how.Stall {
				how.Delay = time.Millisecond
			}
			lifts = append(lifts, r.impair("a", "b", how))
			data := make([]byte, size)
			_, _ = random.Read(data)
			r.send(client, string(data))
			sent = append(sent, data...)
			if rapid.Bool().Draw(t, "lift") {
				lifts[0]()
				lifts = lifts[1:]
			}
		}
		_ = client.(*net.TCPConn).CloseWrite()
		for _, lift := range lifts {
			lift()
		}
		if got := <-echoed; !bytes.Equal(got, sent) {
			t.Fatalf("sent %d bytes, and got %d or others back", len(sent), len(got))
		}
	})
}
