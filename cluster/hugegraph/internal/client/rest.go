package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
)

// AdminPassword is what Servers are set up with, and what the client gives them.
const AdminPassword = "stalemate"

const maxReply = 256 << 20

// newTransport is used without an http.Client, so that no redirect is followed.
// It takes no proxy from the environment. A Server closes idle connections after
// 30 s, and a write that met that would have an unknown outcome.
func newTransport() *http.Transport {
	return &http.Transport{MaxIdleConnsPerHost: 64, IdleConnTimeout: 10 * time.Second}
}

// plainText is a body that is not JSON.
type plainText string

// REST makes one call. The body and the reply are JSON, and either may be nil.
func (c *Client) REST(ctx context.Context, m *topology.Member, method, path string, body, reply any) error {
	req, err := c.requestTo(ctx, m, method, path, body)
	if err != nil {
		return noEffect(err)
	}
	res, err := c.http.RoundTrip(req)
	if err != nil {
		if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
			return noEffect(failed)
		}
		return err
	}
	defer res.Body.Close()
	content, err := io.ReadAll(io.LimitReader(res.Body, maxReply))
	switch {
	case err != nil:
		return err
	case res.StatusCode >= http.StatusMultipleChoices:
		failed := &restError{Status: res.StatusCode}
		_ = json.Unmarshal(content, failed) // the status alone will do
		failed.shown = c.redact(failed.Message)
		if name := graphMissing.FindStringSubmatch(failed.Message); name != nil && failed.Status == http.StatusNotFound {
			return c.noGraph(name[1], failed)
		}
		return failed
	case reply != nil:
		if text, ok := reply.(*plainText); ok {
			*text = plainText(content)
			return nil
		}
		if err := json.Unmarshal(content, reply); err != nil {
			return fmt.Errorf("unreadable reply: %w", err)
		}
	}
	return nil
}

// redact is for text from a Server that is about to be cut short.
func (c *Client) redact(text string) string {
	if c.site == nil {
		return text
	}
	return c.site.Redact(text)
}

// requestTo sends an attached Server its own credentials, and its own graph in place of the default.
func (c *Client) requestTo(ctx context.Context, m *topology.Member, method, path string, body any) (req *http.Request, err error) {
	if c.site == nil {
		if req, err = newRequest(ctx, method, "http://"+m.At(m.REST).String()+path, body); err == nil {
			signIn(req.Header, m.Role)
		}
		return req, err
	}
	path = strings.Replace(path, key{}.url("/"), key{graph: c.site.Database}.url("/"), 1)
	if req, err = newRequest(ctx, method, "http://"+m.Attached+path, body); err == nil {
		c.site.SignIn(req.Header)
	}
	return req, err
}

func signIn(header http.Header, role string) {
	req := http.Request{Header: header}
	switch role {
	case topology.PD: // since 1.7.0 it wants a service's name
		req.SetBasicAuth("hg", "")
	case topology.Server: // ignored unless the scenario turns authentication on
		req.SetBasicAuth("admin", AdminPassword)
	}
}

func (c *Client) doHTTP(ctx context.Context, req cluster.Request) cluster.Reply {
	call, err := cluster.ParseHTTP(req)
	if err != nil {
		return Failure(noEffect(err), false)
	}
	m := c.topology.Member(req.Node)
	signIn(call.Header, m.Role)
	return call.Do(ctx, c.http, m.At(m.REST).String())
}

func newRequest(ctx context.Context, method, address string, body any) (req *http.Request, err error) {
	var content []byte
	format := "application/json"
	if text, ok := body.(plainText); ok {
		content, format = []byte(text), "text/plain"
	} else if body != nil {
		if content, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	if req, err = http.NewRequestWithContext(ctx, method, address, bytes.NewReader(content)); err == nil {
		req.Header.Set("Content-Type", format)
	}
	return req, err
}
