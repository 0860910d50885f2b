package client

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

// sharedProperties are the only names without a run's tag that it may make. The labels of typed: keys have them.
var sharedProperties = namesOf(key{kind: typed}.dataProperties())

// Attach returns a client of Servers that somebody else started.
func Attach(t *topology.Topology, recorder *history.Recorder, lists []string, site *cluster.Site) *Client {
	c := newConnections(t).ForRun(recorder, site.Prefix, lists)
	c.site, c.http.DialContext = site, site.Dial
	return c
}

// CheckSite fails if the site's graph has no proper name.
func CheckSite(site *cluster.Site) error {
	if site.Database == "" || site.Database == DefaultGraph {
		return nil
	}
	return checkGraph(site.Database)
}

// AdmitAttached is Admit for a cluster that holds other people's data.
func AdmitAttached(req cluster.Request, role string) error {
	if _, err := Admit(req, role); err != nil {
		return err
	}
	k, err := keyOf(req)
	keyed := err == nil && (slices.Contains(schemaOps, req.Kind) || req.Kind == history.Batch)
	schema := (k.kind == propertyKey || k.kind == label) && req.Kind != history.Scan
	if !keyed || k.graph != "" || !schema && k.kind != typed || req.Fresh || req.Params.Has(viaParam.Name) || req.Params.Has(idParam.Name) {
		return fmt.Errorf("this %s would reach beyond the run's own names. An attached HugeGraph takes plain, label: and typed: keys, "+
			"scans of only typed: ones, and no fresh=, via= or id=", req.Kind)
	}
	return nil
}

// attachedReady asks a Server for a name that is not there, so as to read nobody's data.
func (c *Client) attachedReady(ctx context.Context, m *topology.Member) error {
	if m.Role != topology.Server {
		conn, err := c.site.Dial(ctx, "tcp", m.Attached)
		if err == nil {
			conn.Close()
		}
		return err
	}
	if err := c.REST(ctx, m, http.MethodGet, key{name: c.site.Prefix}.elementURL(), nil, nil); !missing(err) {
		return err
	}
	return nil
}

// AbsentSharedProperties lists those that are not there yet, and so are the run's to remove.
func (c *Client) AbsentSharedProperties(ctx context.Context) (names []string, err error) {
	for _, name := range sharedProperties {
		err := c.REST(ctx, c.topology.Role(topology.Server)[0], http.MethodGet, key{name: name}.elementURL(), nil, nil)
		if missing(err) {
			names = append(names, name)
		} else if err != nil {
			return nil, err
		}
	}
	return names, nil
}

// RemoveKeys is a cluster.KeyRemover, which also removes the given shared properties if the keys
// had a use for them. A label takes its vertices with it.
func (c *Client) RemoveKeys(ctx context.Context, keys, shared []string) (left []string, cause error) {
	removals, anyTyped := map[key]error{}, false
	for _, text := range keys {
		k, _ := parseKey(tagged(c.site.Prefix, text)) // AdmitAttached has passed it
		if k.kind == typed {
			k, anyTyped = key{kind: label, name: k.dataLabel()}, true
		}
		if _, tried := removals[k]; !tried {
			removals[k] = c.removeEverywhere(ctx, k)
		}
		if err := removals[k]; err != nil {
			left, cause = append(left, text), err
		}
	}
	for _, name := range shared {
		if anyTyped {
			_ = c.removeEverywhere(ctx, key{name: name}) // a Server refuses while another run's label has it
		}
	}
	return left, cause
}

// removeEverywhere tries each Server in turn, since one may be down, or not know of the name.
func (c *Client) removeEverywhere(ctx context.Context, k key) (err error) {
	for _, m := range c.topology.Role(topology.Server) {
		switch failed := c.writeOne(ctx, m, k, deletion(k)); {
		case failed == nil:
			return nil
		case !missing(failed):
			err = failed
		}
	}
	return err
}
