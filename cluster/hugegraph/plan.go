package hugegraph

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/client"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/jvm"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/launch"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/cluster/internal/fetch"
	"github.com/stalemate-dev/stalemate/history"
)

const (
	operationTimeout = 20 * time.Second
	warmTimeout      = 2 * time.Minute
	// nodeMemory is what one JVM comes to take in a short run.
	nodeMemory = 450 << 20
)

// lastingFaults leave damage that no healing undoes.
var lastingFaults = []history.Kind{"remove", "truncate", "corrupt", "wipe", "power-cut"}

type plan struct {
	settings settings
	nodes    []history.Node
	// lists are the keys that steps append to.
	lists []string
	// needs is what all the steps need.
	needs client.Needs
	// partitions says that a step needs nodes to have networks of their own.
	partitions bool
	// usesPD says that some step is about the schema or a PD, and not about the Stores' data.
	usesPD bool
	// upgrades are the releases and builds that steps restart nodes on.
	upgrades []upgrade
	// late has the Stores that a step makes join. The cluster starts without them.
	late []string
	// exclusive is cluster.Layout's.
	exclusive bool
	// runtime and software are what Prepare was given, and what it found.
	runtime   cluster.Abilities
	software  cluster.Software
	standIns  []StandIn
	launcher  launch.Launcher
	onStandIn bool
}

var (
	_ cluster.Attachable = (*plan)(nil)
	_ cluster.Explorable = (*plan)(nil)
	_ cluster.Exporter   = (*plan)(nil)
	_ cluster.Measurable = (*plan)(nil)
	_ cluster.Portable   = (*plan)(nil)
	_ cluster.Sharer     = (*plan)(nil)
)

func (p *plan) Layout() cluster.Layout {
	layout := newLayout(p.nodes, p.settings.Protocol)
	layout.Upgrades, layout.Exclusive = true, p.exclusive
	layout.Joins = []string{topology.Store}
	if !p.onStandIn {
		layout.Waits, layout.Memory = true, int64(len(p.nodes))*nodeMemory
	}
	if !p.needs.Store {
		layout.Idle = append(layout.Idle, topology.Store)
	}
	if !p.usesPD {
		layout.Idle = append(layout.Idle, topology.PD)
	}
	for _, s := range p.settings.selectors() {
		layout.Selectors = append(layout.Selectors, s.Selection)
	}
	return layout
}

// role returns the role of a node, or nothing for any other name.
func (p *plan) role(node string) string {
	if i := slices.IndexFunc(p.nodes, func(n history.Node) bool { return n.Name == node }); i >= 0 {
		return p.nodes[i].Role
	}
	return ""
}

func (p *plan) Admit(req cluster.Request) error {
	needs, err := client.Admit(req, cmp.Or(req.Role, p.role(req.Node)))
	if err != nil {
		return err
	}
	if needs.SecondServer && p.settings.Servers < 2 {
		return errors.New("it takes a second Server to make one reload its cache; set cluster.servers to 2")
	}
	if needs.Gremlin && !p.needs.Gremlin && p.launcher != nil { // a step typed into "up"
		return errors.New("these Servers have no script engine; start them with --set cluster.gremlin=true")
	}
	needs.Store = needs.Store || slices.Contains([]string{req.Role, p.role(req.Node), p.role(req.Peer), req.Peer}, topology.Store)
	p.needs, p.usesPD = p.needs.With(needs), p.usesPD || !needs.Store
	p.partitions = p.partitions || req.Kind == "partition" && !p.proxied(req)
	p.exclusive = p.exclusive || !client.Renamable(req) || slices.Contains(lastingFaults, req.Kind)
	if req.Kind == history.Append {
		p.lists = append(p.lists, req.Key)
	}
	return errors.Join(p.admitJoin(req), p.admitUpgrade(req))
}

// proxied reports whether a partition parts only nodes that the proxy stands between.
func (p *plan) proxied(req cluster.Request) bool {
	own := cmp.Or(req.Role, p.role(req.Node))
	return !slices.ContainsFunc(strings.Split(req.Peer, ","), func(peer string) bool {
		role := p.role(peer)
		return !slices.Contains(topology.Links, cluster.Link{From: own, To: role}) && !slices.Contains(topology.Links, cluster.Link{From: role, To: own})
	})
}

func (p *plan) Prepare(ctx context.Context, want cluster.Want) (software cluster.Software, err error) {
	defer func() { p.software = software }()
	if p.runtime = want.Abilities(); !p.runtime.SharedFiles && !p.runtime.CopiesFiles {
		return software, cluster.Unsupported("HugeGraph needs a runtime whose nodes see this machine's files")
	} else if p.partitions && !p.runtime.Partitions {
		return software, cluster.Unsupported("partition needs containers, unless it names nodes that a proxy stands between: %s",
			cmp.Or(p.runtime.NoPartitions, "processes share one network"))
	}
	for _, standIn := range p.standIns {
		if strings.EqualFold(want.Release, standIn.Release()) {
			return p.prepareStandIn(standIn)
		}
	}
	if err := p.settings.checkLease(jvm.Source{Release: want.Release, Build: want.Build}); err != nil {
		return software, err
	}
	if want.Release == "" && want.Build == "" {
		want.Release = defaultRelease
	}
	if want.Build == "" {
		if want.Release, err = fetch.ParseRelease(want.Release, defaultRelease); err != nil {
			return software, invalid(err)
		}
	}
	software = cluster.Software{Release: want.Release, Build: want.Build}
	if p.settings.UpgradeFrom != "" && !slices.ContainsFunc(p.upgrades, func(u upgrade) bool { return u.release == "new" }) {
		return software, invalid(errors.New("no step restarts a node with release=new, so what is under test would never run"), "upgrade-from")
	}
	first, _ := p.settings.firstSource(jvm.Source{Release: want.Release, Build: want.Build}) // check has tried it
	var nodes []jvm.Options
	for _, n := range p.nodes {
		options := p.settings.options(n, first)
		options.Late = slices.Contains(p.late, n.Name)
		p.settings.fillLease(options)
		n.Release, options.Needs = options.Source.Release, p.needs
		nodes, software.Nodes = append(nodes, options), append(software.Nodes, n)
	}
	java, err := p.findJava(want, jvm.Only11(ctx, nodes, want.Progress))
	if err != nil {
		return software, err
	}
	launcher, err := jvm.Prepare(ctx, java, p.settings.JVM, nodes, want.Progress)
	if err != nil {
		return software, err
	}
	p.launcher, p.software = launcher, software
	return software, p.prepareUpgrades(ctx, launcher, want.Progress)
}

// findJava returns the zero value if the nodes use their image's.
func (p *plan) findJava(want cluster.Want, only11 string) (jvm.Java, error) {
	if want.Image != "" && p.runtime.Images && !p.runtime.CopiesFiles && p.settings.Java == "" {
		return jvm.Java{}, nil
	}
	java, err := jvm.FindJava(string(p.settings.Java), only11)
	if _, skip := errors.AsType[*cluster.UnsupportedError](err); err == nil || skip {
		return java, err
	} else if p.settings.Java != "" {
		return java, invalid(err, "java")
	}
	return java, invalid(err)
}

// RequiredFiles implements cluster.Portable. A stand-in is part of this binary.
func (p *plan) RequiredFiles() cluster.RequiredFiles {
	if portable, ok := p.launcher.(cluster.Portable); ok {
		return portable.RequiredFiles()
	}
	return cluster.RequiredFiles{}
}

func (p *plan) Start(ctx context.Context, env cluster.Env) (cluster.Cluster, error) {
	t, err := topology.New(ctx, env, p.nodes, p.launcher.Needs)
	if err != nil {
		return nil, err
	}
	c, err := client.New(t, env.Recorder, p.lists)
	if err != nil {
		t.Close()
		return nil, err
	}
	r := &running{plan: p, topology: t, client: c, recorder: env.Recorder}
	if err := p.launch(ctx, env, r); err != nil {
		r.disconnect()
		return nil, err
	}
	return r, nil
}

func (p *plan) launch(ctx context.Context, env cluster.Env, r *running) error {
	starting, started := context.WithCancel(ctx)
	var hurrying sync.WaitGroup
	defer hurrying.Wait()
	defer started()
	if p.settings.elects(topology.Store) && !p.onStandIn {
		hurrying.Go(func() { r.client.HurryElections(starting) })
	}
	if err := p.launcher.Launch(ctx, env, r.topology, r.client); err != nil {
		return err
	}
	warming, cancel := context.WithTimeout(ctx, warmTimeout)
	defer cancel()
	if err := r.client.Warm(warming); err != nil {
		return err
	}
	if p.needs.Gremlin {
		if err := r.client.WarmGremlin(warming); err != nil {
			return err
		}
	}
	r.settle(ctx, env)
	r.sentAtStart = r.sent()
	metering, cancel := context.WithTimeout(ctx, warmTimeout)
	defer cancel()
	if err := r.startMeters(metering); err != nil {
		return err
	}
	return context.Cause(ctx)
}
