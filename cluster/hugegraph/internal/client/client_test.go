package client

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/pdrpc"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

type loopbackNode struct {
	cluster.Node
	name string
}

func (n loopbackNode) Name() string            { return n.name }
func (loopbackNode) Addr() netip.Addr          { return netip.MustParseAddr("127.0.0.1") }
func (loopbackNode) Process() *cluster.Process { return nil }

// scripted returns a client of one Server that answers with handle.
func scripted(t *testing.T, handle http.HandlerFunc) (*Client, *httptest.Server) {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	member := &topology.Member{Node: loopbackNode{name: "s"}, Role: topology.Server, REST: uint16(server.Listener.Addr().(*net.TCPAddr).Port)}
	recorder, err := history.NewRecorder(io.Discard, history.Header{})
	if err != nil {
		t.Fatal(err)
	}
	c, err := New(&topology.Topology{Members: []*topology.Member{member}}, recorder, []string{"list"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c, server
}

func request(kind history.Kind, key string) cluster.Request {
	return cluster.Request{Op: history.Op{Node: "s", Kind: kind, Key: key, Value: new("1")}}
}

func exception(class, message string) string {
	return fmt.Sprintf(`{"exception":"class org.apache.hugegraph.%s","message":%q}`, class, message)
}

func TestOutcomes(t *testing.T) {
	for _, c := range []struct {
		kind    history.Kind
		status  int
		body    string
		want    history.Outcome
		excused bool
	}{
		{history.Create, 202, "{}", history.OK, false},
		{history.Create, 400, exception("exception.ExistedException", "The property key 'k' has existed"), history.Fail, true},
		{history.Create, 400, exception("HugeException", "Failed to put 'a:b' to pd"), history.Unknown, false},
		{history.Put, 500, exception("NullPointerException", ""), history.Unknown, false},
		{history.Put, 503, "busy", history.Refused, true},
		{history.Put, 307, "", history.Unknown, false},
		{history.Delete, 404, exception("exception.NotFoundException", "no such key"), history.Fail, false},
		{history.Get, 404, exception("exception.NotFoundException", "no such key"), history.OK, false},
		// Neither of these says that the key is absent.
		{history.Get, 404, exception("NotFoundException", "Graph 'hugegraph' does not exist"), history.Refused, true},
		{history.Get, 404, "<html>", history.Refused, true},
		{history.Get, 500, "", history.Fail, false},
		{history.Get, 200, "<html>", history.Fail, false},
	} {
		client, _ := scripted(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		if got := client.Do(t.Context(), request(c.kind, "k")); got.Outcome != c.want || got.Excused != c.excused || got.Value != nil {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestOnlyAWriteThatWasNeverSentFails(t *testing.T) {
	c, server := scripted(t, func(_ http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/dropped") {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	if got := c.Do(t.Context(), request(history.Put, "dropped")); got.Outcome != history.Unknown {
		t.Errorf("with the connection dropped: %+v", got)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if got := c.Do(ctx, request(history.Put, "hung")); got.Outcome != history.Unknown {
		t.Errorf("with no reply: %+v", got)
	}
	server.Close()
	if got := c.Do(t.Context(), request(history.Put, "k")); got.Outcome != history.Fail {
		t.Errorf("with the connection refused: %+v", got)
	}
}

// Asking for any other name could reload the cache that is being measured.
func TestOperationsAskOnlyForTheirOwnName(t *testing.T) {
	asked := make(chan string, 10)
	c, _ := scripted(t, func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " " + strings.TrimPrefix(r.URL.Path, "/graphs/hugegraph/schema/")
		fmt.Fprint(w, `{"user_data":{"member 7":"7","~create_time":3},"propertykeys":[
			{"name":"k","user_data":{"value":"1"}},{"name":"list","user_data":{"value":"2"}},{"name":"stalemate_marker_1"}]}`)
	})
	c.Do(t.Context(), request(history.Put, "k"))
	if got := c.Do(t.Context(), request(history.Get, "list")); !slices.Equal(got.Members, []string{"7"}) {
		t.Errorf("get: %+v", got)
	}
	scan := c.Do(t.Context(), request(history.Scan, ""))
	if len(scan.Items) != 1 || scan.Items[0].Key != "k" || !slices.Contains(scan.Except, "list") || !slices.Contains(scan.Except, "vertex:") {
		t.Errorf("scan: %+v", scan)
	}
	if got, want := []string{<-asked, <-asked, <-asked}, []string{"PUT propertykeys/k", "GET propertykeys/list", "GET propertykeys"}; !slices.Equal(got, want) || len(asked) > 0 {
		t.Errorf("asked %q and %d more, want %q", got, len(asked), want)
	}
}

func TestDropDeletesOnlyTheLifeThatItEnds(t *testing.T) {
	var c *Client
	graph := func(kind history.Kind) cluster.Request {
		return cluster.Request{Op: history.Op{ID: 99, Node: "s", Kind: kind, Args: []string{"g"}}}
	}
	c, _ = scripted(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete {
			c.Do(r.Context(), request(history.Put, "g/racing"))
			c.Do(r.Context(), graph(CreateGraph))
			c.Do(r.Context(), request(history.Put, "g/new"))
		}
	})
	var deleted []string
	c.recorder.Tap = func(op history.Op) {
		if op.Kind == history.Delete && op.Outcome == history.OK && op.PartOf == 99 {
			deleted = append(deleted, op.Key)
		}
	}
	for _, req := range []cluster.Request{graph(CreateGraph), request(history.Put, "g/old"), request(history.Put, "other"), graph(DropGraph)} {
		c.Do(t.Context(), req)
	}
	slices.Sort(deleted)
	if !slices.Equal(deleted, []string{"g/old", "g/racing", "graph:g"}) {
		t.Errorf("deleted %q", deleted)
	}
}

func FuzzParseKey(f *testing.F) {
	for _, seed := range []string{"k", "g/vertex:v", "kv:", ":k", "g/", "../k", "a/b/c", "Label:x", "label:.."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		k, err := parseKey(text)
		if err == nil && (k.String() != text || strings.ContainsAny(k.graph+k.name, "/?#% ") || k.name == "..") {
			t.Errorf("%q became %+v", text, k)
		}
	})
}

func FuzzMessage(f *testing.F) {
	f.Add([]byte("\x0a\x04\x12\x02\x08\x64"), "value")
	f.Fuzz(func(t *testing.T, noise []byte, text string) {
		_ = pdrpc.Message(noise).Problem()
		if got := (pdrpc.Message{}).With(1, string(noise)).With(2, text).Get(2); string(got) != text {
			t.Errorf("got %q, want %q", got, text)
		}
	})
}
