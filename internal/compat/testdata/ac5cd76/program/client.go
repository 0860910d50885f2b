package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// client is the running cluster.
type client struct {
	node    cluster.Node
	address string
	http    http.Client
}

func newClient(node cluster.Node, address string) *client {
	return &client{node: node, address: address, http: http.Client{Transport: &http.Transport{}}}
}

func (c *client) Node(string) cluster.Node { return c.node }

func (c *client) Do(ctx context.Context, req cluster.Request) cluster.Reply {
	value, err := c.call(ctx, strings.ToUpper(string(req.Kind)), req.Key, *cmp.Or(req.Value, new("")))
	if err != nil {
		// The request may have reached the server, so the outcome is not Fail.
		return cluster.Reply{Outcome: history.Unknown, Error: cmp.Or(context.Cause(ctx), err).Error()}
	}
	return cluster.Reply{Outcome: history.OK, Value: value}
}

// call returns the body of the response, or nil if the key is absent.
func (c *client) call(ctx context.Context, method, key, body string) (*string, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+c.address+"/?key="+url.QueryEscape(key), strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, nil
	}
	value, err := io.ReadAll(response.Body)
	return new(string(value)), err
}

func (c *client) waitUntilServing(ctx context.Context) error {
	for ctx.Err() == nil && c.node.Process().Running() {
		if _, err := c.call(ctx, http.MethodGet, "", ""); err == nil {
			return nil
		}
		time.Sleep(2 * time.Millisecond)
	}
	return errors.New("the store did not start to serve")
}

func (c *client) Recover(ctx context.Context, _ cluster.Request) cluster.Reply {
	if err := c.waitUntilServing(ctx); err != nil {
		return cluster.Reply{Outcome: history.Fail, Error: err.Error()}
	}
	return cluster.Reply{Outcome: history.OK}
}

func (c *client) Close(context.Context) error {
	c.http.CloseIdleConnections()
	return nil
}
