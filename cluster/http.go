package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
)

const (
	// maxHTTPReply is how much of a reply is searched, and maxHTTPExcerpt how much is recorded.
	maxHTTPReply   = 16 << 20
	maxHTTPExcerpt = 500
)

var httpMethods = []string{
	http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodOptions,
}

// HTTPVerb describes the step "http NODE METHOD PATH [BODY]", for the roles that
// have an HTTP address. A system lists it among its verbs, and calls ParseHTTP
// in Plan.Admit and HTTPCall.Do in Cluster.Do.
func HTTPVerb(roles ...string) Verb {
	return Verb{
		Name: "http", Roles: roles, Args: []string{"METHOD", "PATH", "[BODY]"},
		Help: "sends one HTTP request to the node, and fails unless the reply is as expected",
		Params: []Param{
			{Name: "status", Help: "the status that the reply must have; the default is any 2xx but 202", Type: Count, Min: 100, Max: 599},
			{Name: "contains", Help: "text that the reply's body must have"},
			{Name: "lacks", Help: "text that the reply's body must not have"},
			{Name: "content-type", Help: "that of the request's body; the default is JSON if the body is, and otherwise plain text"},
		},
	}
}

// HTTPCall is an http step that has been checked.
type HTTPCall struct {
	Method string
	// Path begins with a slash, and includes any query.
	Path, Body string
	Header     http.Header
	// Status is 0 for any success. Contains and Lacks are empty if not asked for.
	Status          int
	Contains, Lacks string
}

// ParseHTTP checks a request of HTTPVerb. A step can name only a path, so it
// reaches no host but its node.
func ParseHTTP(req Request) (call HTTPCall, err error) {
	if len(req.Args) < 2 || len(req.Args) > 3 {
		return call, errors.New("write http NODE METHOD PATH [BODY]")
	}
	i, err := spell.Match("method", req.Args[0], httpMethods)
	if err != nil {
		return call, err
	}
	path := req.Args[1]
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") {
		return call, fmt.Errorf("%q is not a path: begin it with one /, and leave out the host, which is the node", path)
	}
	target, err := url.ParseRequestURI(strings.ReplaceAll(path, " ", "%20"))
	if err != nil {
		return call, fmt.Errorf("%q is not a path: %w", path, errors.Unwrap(err))
	}
	target.RawQuery = escapeQuery(target.RawQuery)
	call = HTTPCall{
		Method: httpMethods[i], Path: target.RequestURI(), Body: strings.Join(req.Args[2:], ""), Header: http.Header{},
		Status: req.Params.Int("status", 0), Contains: req.Params.Text("contains", ""), Lacks: req.Params.Text("lacks", ""),
	}
	format := "text/plain"
	if call.Body == "" || json.Valid([]byte(call.Body)) {
		format = "application/json"
	}
	call.Header.Set("Content-Type", req.Params.Text("content-type", format))
	return call, nil
}

// escapeQuery escapes what no URL may hold, so that JSON can be written as it is.
func escapeQuery(query string) string {
	var escaped []byte
	for _, b := range []byte(query) {
		if b > '~' || slices.Contains([]byte("\"#<>[\\]^`{|}"), b) {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped)
}

// Do sends the call to a node's host:port, and follows no redirect. The outcome
// is OK if the reply is as expected, with its status and the start of its body
// as the value, and Fail if it is not. A 202 that was not asked for is Unknown.
func (c HTTPCall) Do(ctx context.Context, transport http.RoundTripper, address string) Reply {
	req, err := http.NewRequestWithContext(ctx, c.Method, "http://"+address+c.Path, strings.NewReader(c.Body))
	if err != nil {
		return Reply{Outcome: history.Fail, Error: err.Error()}
	}
	req.Header = c.Header
	res, err := transport.RoundTrip(req)
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return Reply{Outcome: history.Fail, Error: err.Error()}
	} else if err != nil {
		return Reply{Outcome: history.Unknown, Error: err.Error()}
	}
	defer res.Body.Close()
	body, err := io.ReadAll(io.LimitReader(res.Body, maxHTTPReply+1))
	if err != nil {
		return Reply{Outcome: history.Unknown, Error: err.Error()}
	}
	excerpt := strings.TrimSpace(fmt.Sprintf("%d %.*s", res.StatusCode, maxHTTPExcerpt, body))
	if unmet := c.unmet(res.StatusCode, string(body)); unmet != "" {
		return Reply{Outcome: history.Fail, Error: "expected " + unmet + ", got " + excerpt}
	}
	if c.Status == 0 && res.StatusCode == http.StatusAccepted {
		return Reply{Outcome: history.Unknown, Error: "got " + excerpt + ", which promises nothing; write status=202 to accept it"}
	}
	return Reply{Outcome: history.OK, Value: &excerpt}
}

// unmet returns the first expectation that a reply does not meet, if any.
func (c HTTPCall) unmet(status int, body string) string {
	switch {
	case c.Status == 0 && status/100 != 2:
		return "status 2xx"
	case c.Status != 0 && status != c.Status:
		return fmt.Sprintf("status %d", c.Status)
	case len(body) > maxHTTPReply && c.Contains+c.Lacks != "":
		return fmt.Sprintf("a body of at most %d MiB to search", maxHTTPReply>>20)
	case !strings.Contains(body, c.Contains):
		return fmt.Sprintf("a body with %q", c.Contains)
	case c.Lacks != "" && strings.Contains(body, c.Lacks):
		return fmt.Sprintf("a body without %q", c.Lacks)
	}
	return ""
}
