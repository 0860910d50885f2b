package main

import (
	"cmp"
	"context"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

const port = 20001

type system struct{}

func (system) Name() string { return "kv" }

func (system) Verbs() []cluster.Verb {
	return []cluster.Verb{
		{Name: "put", Operands: cluster.KeyValue, Help: "writes a key"},
		{Name: "get", Operands: cluster.Key, Help: "reads a key"},
		{Name: "delete", Operands: cluster.Key, Help: "deletes a key"},
	}
}

// Configure refuses every setting under "cluster:", since the system has none.
func (system) Configure(decode func(any) error) (cluster.Plan, error) {
	return &plan{}, decode(&struct{}{})
}

func (system) Diagnose(context.Context) []cluster.Diagnosis { return nil }

type plan struct{ release string }

func (p *plan) Layout() cluster.Layout {
	return cluster.Layout{Nodes: []history.Node{{Name: "store", Role: "store", Release: p.release}}, Timeout: 10 * time.Second}
}

func (*plan) Admit(cluster.Request) error { return nil }

func (p *plan) Prepare(_ context.Context, want cluster.Want) (cluster.Software, error) {
	p.release = cmp.Or(want.Release, "1.0.0")
	return cluster.Software{Release: p.release, Nodes: p.Layout().Nodes}, nil
}

func (p *plan) Start(ctx context.Context, env cluster.Env) (cluster.Cluster, error) {
	binary, err := os.Executable()
	if err != nil {
		return nil, err
	}
	data := filepath.Join(env.Dir, "store")
	if err := os.Mkdir(data, 0o777); err != nil {
		return nil, err
	}
	node, err := env.Sandbox.Add(ctx, cluster.NodeSpec{Name: "store", Data: data})
	if err != nil {
		return nil, err
	}
	address := netip.AddrPortFrom(node.Addr(), port).String()
	if err := node.Start(ctx, cluster.Command{Path: binary, Args: []string{"serve", address, p.release}}); err != nil {
		return nil, err
	}
	c := newClient(node, address)
	return c, c.waitUntilServing(ctx)
}

// Space says what "explore" may build its cases from.
func (*plan) Space(cluster.Want) cluster.Space {
	return cluster.Space{Themes: []cluster.Theme{{
		Weight: 1, Length: 12,
		Settings: []string{"checks.linearizable=true"},
		Pools:    []cluster.Pool{{Name: "key", Words: []cluster.Word{{Text: "x"}, {Text: "y"}}}},
		Moves: []cluster.Move{
			{Step: "put store {key}", Weight: 1}, {Step: "get store {key}", Weight: 1}, {Step: "delete store {key}", Weight: 1},
		},
		Closing: []string{"get store {key}"},
	}}}
}
