package clustertest

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// timeout is short, since only a paused or hung node makes a client wait.
const timeout = 250 * time.Millisecond

// plan is a cluster that is configured but not started.
type plan struct {
	system *System
	settings
	// planted are the bugs that the settings name.
	planted []Bug
	// program is what Prepare found.
	program program
}

var (
	_ cluster.Explorable = (*plan)(nil)
	_ cluster.Reuser     = (*plan)(nil)
)

// program is a release or a build, and its bugs.
type program struct {
	release, build string
	bugs           []Bug
}

func (p *plan) Layout() cluster.Layout {
	nodes := []history.Node{{Name: primary, Role: primary, Release: p.program.release}}
	for i := range p.Replicas {
		nodes = append(nodes, history.Node{Name: fmt.Sprintf("%s-%d", replica, i), Role: replica, Release: p.program.release})
	}
	return cluster.Layout{Nodes: nodes, Timeout: timeout, Freezable: true}
}

// Admit accepts every step that fits its verb.
func (*plan) Admit(cluster.Request) error { return nil }

func (p *plan) Prepare(_ context.Context, want cluster.Want) (_ cluster.Software, err error) {
	if want.Runtime != runtimeName {
		return cluster.Software{}, cluster.Unsupported("the in-memory system needs --runtime %s", runtimeName)
	}
	if want.Build != "" {
		p.program, err = readBuild(want.Build)
	} else {
		p.program.release = cmp.Or(want.Release, CorrectRelease)
		p.program.bugs, err = p.system.bugsOf(p.program.release)
	}
	if err != nil {
		return cluster.Software{}, &cluster.InputError{Err: err}
	}
	return p.software(), nil
}

func readBuild(file string) (program, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return program{}, err
	}
	bugs, err := parseBugs(strings.Fields(string(text)))
	return program{build: file, bugs: bugs}, err
}

func (p *plan) software() cluster.Software {
	return cluster.Software{Release: p.program.release, Build: p.program.build, Caveat: Caveat, Nodes: p.Layout().Nodes}
}

func (p *plan) Start(ctx context.Context, env cluster.Env) (cluster.Cluster, error) {
	p.system.starts.Add(1)
	nodes := map[string]cluster.Node{}
	for _, n := range p.Layout().Nodes {
		data := filepath.Join(env.Dir, n.Name)
		if err := os.Mkdir(data, 0o777); err != nil {
			return nil, err
		}
		node, err := env.Sandbox.Add(ctx, cluster.NodeSpec{Name: n.Name, Data: data})
		if err != nil {
			return nil, err
		}
		// A real system names its server here, and then waits until that answers.
		if err := node.Start(ctx, cluster.Command{}); err != nil {
			return nil, err
		}
		nodes[n.Name] = node
	}
	return p.emptyCluster(nodes), nil
}

// Inherit keeps the old cluster's nodes, if they are the right ones and all run.
func (p *plan) Inherit(_ context.Context, from cluster.Cluster, _ cluster.Env) (cluster.Cluster, cluster.Software, error) {
	old := from.(*running)
	fits := p.Reuse && p.Replicas == old.plan.Replicas
	for _, node := range old.nodes {
		fits = fits && node.Process().Running()
	}
	if !fits {
		return nil, cluster.Software{}, cluster.ErrNotInherited
	}
	p.system.reuses.Add(1)
	p.program = old.plan.program
	return p.emptyCluster(old.nodes), p.software(), nil
}

func (p *plan) emptyCluster(nodes map[string]cluster.Node) *running {
	return &running{plan: p, nodes: nodes, store: newStore(slices.Concat(p.program.bugs, p.planted), p.system.coinFlip)}
}
