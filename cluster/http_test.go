package cluster_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

func httpRequest(t *testing.T, args []string, param string) cluster.Request {
	req := cluster.Request{Op: history.Op{Args: args}}
	if name, text, given := strings.Cut(param, "="); given {
		params := cluster.HTTPVerb().Params
		value, err := params[slices.IndexFunc(params, func(p cluster.Param) bool { return p.Name == name })].Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		req.Params = cluster.Params{value}
	}
	return req
}

func TestHTTPStep(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			w.Header().Set("Location", "/")
			w.WriteHeader(http.StatusFound)
		case "/queued":
			w.WriteHeader(http.StatusAccepted)
		case "/dropped":
			panic(http.ErrAbortHandler)
		default:
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintln(w, r.Method, r.URL.Path, r.URL.Query().Get("q"), r.Header.Get("Content-Type"), string(body))
		}
	}))
	defer server.Close()
	do := func(param string, args ...string) string {
		call, err := cluster.ParseHTTP(httpRequest(t, args, param))
		if err != nil {
			t.Fatal(err)
		}
		reply := call.Do(t.Context(), server.Client().Transport, server.Listener.Addr().String())
		return fmt.Sprint(reply.Outcome, " ", *cmp.Or(reply.Value, &reply.Error))
	}
	for _, c := range [][2]string{
		{do("", "post", `/"a b"?q={"é": "#"}`, "[1]"), `ok 200 POST /"a b" {"é": "#"} application/json [1]`},
		{do("contains=a=b", "PUT", "/", "a=b"), "ok 200 PUT /  text/plain a=b"},
		{do("content-type=text/csv", "PUT", "/", "1"), "ok 200 PUT /  text/csv 1"},
		{do("contains=PUT", "GET", "/"), `fail expected a body with "PUT", got 200 GET`},
		{do("lacks=GET", "GET", "/"), `fail expected a body without "GET", got 200 GET`},
		{do("status=201", "GET", "/"), "fail expected status 201, got 200"},
		{do("", "GET", "/moved"), "fail expected status 2xx, got 302"},
		{do("status=302", "GET", "/moved"), "ok 302"},
		{do("", "POST", "/queued"), "unknown got 202"},
		{do("status=202", "POST", "/queued"), "ok 202"},
		{do("", "POST", "/dropped"), "unknown "},
	} {
		if !strings.HasPrefix(c[0], c[1]) {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

// It only parses, and sends nothing.
func FuzzHTTPPathKeepsTheHost(f *testing.F) {
	for _, seed := range []string{"/", "/a?b=c#d", "http://node.test/", "//node.test/", "@node.test/", ".node.test", "/\r\nHost: a", "/%zz", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		call, err := cluster.ParseHTTP(cluster.Request{Op: history.Op{Args: []string{"GET", path}}})
		if err != nil {
			return
		}
		u, err := url.Parse("http://own.test:1" + call.Path)
		if err != nil || u.Host != "own.test:1" || u.Fragment != "" || strings.ContainsAny(call.Path, " \r\n") {
			t.Errorf("%q became %q: %v", path, call.Path, err)
		}
	})
}
