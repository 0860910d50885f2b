package client

import (
	"context"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// A tag goes in front of every name that a run uses, so that the runs
// on one cluster share no key. The history has the names without it.

// Renamable reports whether a tag is enough to keep a request from affecting other runs.
func Renamable(req cluster.Request) bool {
	if req.Kind == CreateGraph || req.Kind == ClearGraph || req.Kind == DropGraph || req.Kind == HTTP {
		return false
	}
	k, err := keyOf(req)
	return err != nil || k.graph == "" && k.kind != watched && k.kind != graphName
}

// ForRun returns the client of another run on the cluster. lists are as for New, without the tag.
func (shared *connections) ForRun(recorder *history.Recorder, tag string, lists []string) *Client {
	c := &Client{
		connections: shared, recorder: recorder, tag: tag,
		lives: map[string]int{}, dropped: map[string]bool{}, written: map[key]int{}, appends: map[key]int{},
	}
	for _, text := range lists {
		if k, err := parseKey(tagged(tag, text)); err == nil {
			c.appends[k] = 0
		}
	}
	return c
}

// kindOf is the part of a key or prefix that comes before its name.
func kindOf(text string) string { return text[:strings.IndexByte(text, ':')+1] }

func tagged(tag, text string) string { return kindOf(text) + tag + text[len(kindOf(text)):] }

func untagged(tag, text string) (plain string, had bool) {
	name, had := strings.CutPrefix(text[len(kindOf(text)):], tag)
	return kindOf(text) + name, had
}

// Do performs a request that Admit has passed, on the keys that have the client's tag.
func (c *Client) Do(ctx context.Context, req cluster.Request) cluster.Reply {
	tag := c.tag
	if tag == "" {
		return c.doPlain(ctx, req)
	}
	prefix := req.Prefix
	req.Prefix, req.Items = kindOf(prefix), slices.Clone(req.Items)
	if req.Key != "" {
		req.Key = tagged(tag, req.Key)
	}
	if k, _ := parseKey(prefix); k.inStore() { // the prefix says which label or vertex to ask for
		req.Prefix = tagged(tag, prefix)
	}
	if req.Kind == CreateIndex {
		req.Args = []string{tag + req.Args[0], req.Args[1]}
	}
	for i := range req.Items {
		req.Items[i].Key = tagged(tag, req.Items[i].Key)
	}
	reply := c.doPlain(ctx, req)
	items, except := reply.Items, reply.Except
	reply.Items, reply.Except = nil, nil
	for _, item := range items {
		if plain, ours := untagged(tag, item.Key); ours && strings.HasPrefix(plain, prefix) {
			reply.Items = append(reply.Items, history.Item{Key: plain, Value: item.Value})
		}
	}
	for _, uncovered := range except {
		if plain, _ := untagged(tag, uncovered); strings.HasPrefix(plain, prefix) {
			reply.Except = append(reply.Except, plain)
		}
	}
	return reply
}
