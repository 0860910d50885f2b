package clustertest_test

import (
	"context"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/clustertest"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference"
	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

func TestSystemsConform(t *testing.T) {
	for _, test := range []clustertest.SystemTest{
		{System: new(clustertest.System), Runtime: new(clustertest.Runtime)},
		{System: rocksdb.New(), Runtime: process.New()},
		{System: hugegraph.New(reference.New()), Runtime: process.New(), Release: "reference", Settings: "{pds: 1, servers: 1, lease: 1200ms}"},
	} {
		t.Run(test.System.Name(), func(t *testing.T) {
			if test.System.Name() == "rocksdb" {
				_, err := exec.LookPath("mvn")
				testenv.Need(t, err)
			}
			if err := clustertest.TestSystem(t.Context(), test); err != nil {
				t.Error(err)
			}
		})
	}
}

// brokenSystem is the in-memory system with one part replaced.
type brokenSystem struct {
	cluster.System
	extraVerbs  []cluster.Verb
	onConfigure func()
	onStart     func()
	do          func(context.Context, cluster.Cluster, cluster.Request) cluster.Reply
	neverOpens  bool
}

type brokenPlan struct {
	cluster.Plan
	system brokenSystem
}

type brokenCluster struct {
	cluster.Cluster
	system brokenSystem
}

func (s brokenSystem) Verbs() []cluster.Verb { return append(s.System.Verbs(), s.extraVerbs...) }

func (s brokenSystem) Configure(decode func(any) error) (cluster.Plan, error) {
	if s.onConfigure != nil {
		s.onConfigure()
	}
	plan, err := s.System.Configure(decode)
	return brokenPlan{plan, s}, err
}

func (p brokenPlan) Start(ctx context.Context, env cluster.Env) (cluster.Cluster, error) {
	if p.system.onStart != nil {
		p.system.onStart()
	}
	c, err := p.Plan.Start(ctx, env)
	return brokenCluster{c, p.system}, err
}

func (c brokenCluster) Do(ctx context.Context, req cluster.Request) cluster.Reply {
	if c.system.do != nil {
		return c.system.do(ctx, c.Cluster, req)
	}
	return c.Cluster.Do(ctx, req)
}

func (c brokenCluster) Recover(ctx context.Context, req cluster.Request) cluster.Reply {
	if c.system.neverOpens {
		return cluster.Reply{Outcome: history.Fail}
	}
	return c.Cluster.Recover(ctx, req)
}

func TestSystemNamesEachBreachOfTheContract(t *testing.T) {
	fork := func() {
		cmd := exec.Command("sleep", "60")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	}
	for want, system := range map[string]brokenSystem{
		`verb "put" comes twice`:   {extraVerbs: []cluster.Verb{{Name: "put"}}},
		`"Drop all" is not a word`: {extraVerbs: []cluster.Verb{{Name: "Drop all"}}},
		"which does not take it":   {extraVerbs: []cluster.Verb{{Name: "sync", Roles: []string{"primary"}, Usual: "replica"}}},
		"configuring started":      {onConfigure: fork},
		"outlived the cluster":     {onStart: fork},
		"primary did not recover":  {neverOpens: true},
		"did not read back the value 1": {do: func(context.Context, cluster.Cluster, cluster.Request) cluster.Reply {
			return cluster.Reply{Outcome: history.OK}
		}},
		"after its context ended": {do: func(ctx context.Context, c cluster.Cluster, req cluster.Request) cluster.Reply {
			return c.Do(context.WithoutCancel(ctx), req)
		}},
		"acknowledged a put after it was killed": {do: func(ctx context.Context, c cluster.Cluster, req cluster.Request) cluster.Reply {
			if !c.Node(req.Node).Process().Running() {
				return cluster.Reply{Outcome: history.OK}
			}
			return c.Do(ctx, req)
		}},
		"replica-0 crashed: signal: aborted": {do: func(ctx context.Context, c cluster.Cluster, req cluster.Request) cluster.Reply {
			_ = c.Node("replica-0").Signal(ctx, syscall.SIGABRT)
			return c.Do(ctx, req)
		}},
	} {
		system.System = new(clustertest.System)
		err := clustertest.TestSystem(t.Context(), clustertest.SystemTest{System: system, Runtime: new(clustertest.Runtime)})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want an error with %q", err, want)
		}
	}
}
