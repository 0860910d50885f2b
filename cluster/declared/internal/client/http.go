package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"

	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/history"
)

// maxReply is the longest reply of a node or a driver. It has room for the longest value in any encoding.
const maxReply = 64 << 20

func (c *Client) sendHTTP(ctx context.Context, address string, r spec.Request, with operands, signIn func(http.Header)) (response, error) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	req, err := newHTTPRequest(ctx, address, r, with)
	if err != nil {
		return response{}, unsentError{err}
	}
	signIn(req.Header)
	res, err := c.Transport.RoundTrip(req)
	if err != nil && !connected.Load() {
		return response{}, unsentError{err}
	} else if err != nil {
		return response{}, err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(io.LimitReader(res.Body, maxReply+1))
	if len(body) > maxReply {
		err = fmt.Errorf("the reply is longer than %d MiB", maxReply>>20)
	}
	return response{status: res.StatusCode, failed: res.StatusCode/100 != 2, text: string(body)}, err
}

func newHTTPRequest(ctx context.Context, address string, r spec.Request, with operands) (*http.Request, error) {
	method, path, _ := strings.Cut(r.HTTP.Fill(with.inURL), " ")
	body := r.Body.Fill(with.get) + r.JSON.Fill(with.inJSON)
	req, err := http.NewRequestWithContext(ctx, strings.ToUpper(method), "http://"+address+strings.TrimSpace(path), strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if r.JSON.Given() {
		req.Header.Set("Content-Type", "application/json")
	}
	for name, value := range r.Headers {
		req.Header.Set(name, value.Fill(with.get))
	}
	req.Host = req.Header.Get("Host")
	// net/http sends a GET, or a request with an idempotency key, again if its connection
	// breaks. A write must happen at most once, so it gets a body that cannot be rewound.
	isRead := with.op.Kind == history.Get || with.op.Kind == ""
	req.GetBody = nil
	if !isRead && body == "" && req.Method == http.MethodGet {
		req.Body = io.NopCloser(strings.NewReader(""))
	}
	return req, nil
}
