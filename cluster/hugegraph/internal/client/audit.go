package client

import (
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

// manyKeys is the number of keys from which one listing of a label costs less than a get of each.
const manyKeys = 2000

// Access says how a node can read a key back. lag is how long a cache may be out of date.
func (c *Client) Access(node, text string, lag time.Duration) (access cluster.KeyAccess) {
	k, err := parseWholeKey(text)
	role := c.topology.Member(node).Role
	at := slices.IndexFunc(abilities, func(a ability) bool { return a.kind == k.kind && a.role == role })
	// A Store answers only for the partitions that it leads, and only a Server is attached to.
	if err != nil || at < 0 || role == topology.Store || c.site != nil && role != topology.Server {
		return access
	}
	c.mu.Lock()
	many := len(c.written) >= manyKeys
	c.mu.Unlock()

	// A listing of the schema never reloads a cache, so it is no way to learn what is stored.
	ops := abilities[at].ops
	access.Get, access.Lag = slices.Contains(ops, history.Get), lag
	access.Scan = slices.Contains(ops, history.Scan) && (!access.Get || many && k.inStore())
	set, _, _ := k.parts()
	if k.kind == typed || k.kind == unique {
		access.Whole = k.named(set + ".").String()
	} else {
		access.Whole = k.named("").String()
	}
	return access
}

// AuditKey returns a key with a name that a node can write, and that needs the nodes which the run's own writes did.
func (c *Client) AuditKey(node, verb, name string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch role := c.topology.Member(node).Role; {
	case verb != string(history.Put): // every other verb is for some kinds of key only
		return ""
	case role == topology.PD && len(c.written) == 0 && c.site == nil:
		return key{kind: kv, name: name}.String()
	case role != topology.Server:
		return ""
	}
	for k := range c.written {
		if k.inStore() && c.site == nil {
			return key{kind: vertex, name: name}.String()
		}
	}
	return name
}
