package hugegraph

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/client"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/launch"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

// absentProperties names, in a site's memo, the shared property keys that the cluster lacked before the run.
const absentProperties = "absent-properties"

// attachedPlan only connects, and only to Servers. Other nodes can still be struck by faults.
type attachedPlan struct {
	site  *cluster.Site
	nodes []history.Node
	lists []string
}

// Attach implements cluster.Attachable.
func (*plan) Attach(site *cluster.Site) (cluster.Plan, error) {
	p, servers := &attachedPlan{site: site}, 0
	for _, e := range site.Nodes {
		p.nodes = append(p.nodes, e.Node)
		if e.Role == topology.Server {
			servers++
		} else if e.Role != topology.PD && e.Role != topology.Store {
			return nil, fmt.Errorf("%s has no role of HugeGraph's; those are server, pd and store", e.Name)
		}
	}
	if servers == 0 {
		return nil, errors.New("list at least one Server, as server-0")
	}
	return p, client.CheckSite(site)
}

func (p *attachedPlan) Layout() cluster.Layout {
	return newLayout(p.nodes, launch.Protocol{})
}

func (p *attachedPlan) Admit(req cluster.Request) error {
	if req.Kind == history.Append {
		p.lists = append(p.lists, req.Key)
	}
	return client.AdmitAttached(req, (&plan{nodes: p.nodes}).role(req.Node))
}

func (*attachedPlan) Prepare(context.Context, cluster.Want) (cluster.Software, error) {
	return cluster.Software{}, nil
}

func (p *attachedPlan) Start(ctx context.Context, env cluster.Env) (cluster.Cluster, error) {
	a := &attached{site: p.site, topology: new(topology.Topology)}
	for _, e := range p.site.Nodes {
		node, err := env.Sandbox.Add(ctx, cluster.NodeSpec{Name: e.Name})
		if err != nil {
			return nil, err
		}
		address := net.JoinHostPort(e.Host, strconv.Itoa(int(e.Ports[""])))
		a.topology.Members = append(a.topology.Members, &topology.Member{Node: node, Role: e.Role, Attached: address})
	}
	a.client = client.Attach(a.topology, env.Recorder, p.lists, p.site)
	for _, m := range a.topology.Role(topology.Server) {
		if err := a.client.Ready(ctx, m); err != nil {
			a.client.Close()
			return nil, fmt.Errorf("%s does not serve: %w", m.Name(), err)
		}
	}
	if p.site.Cleaning {
		return a, nil
	}
	absent, err := a.client.AbsentSharedProperties(ctx)
	if err != nil {
		a.client.Close()
		return nil, err
	}
	p.site.Memo.Values = map[string]string{absentProperties: strings.Join(absent, " ")}
	return a, nil
}

// attached is a cluster whose keys all get the site's prefix.
type attached struct {
	site     *cluster.Site
	topology *topology.Topology
	client   *client.Client
}

var _ cluster.Annotator = (*attached)(nil)

func (a *attached) Node(name string) cluster.Node { return a.topology.Member(name).Node }

func (a *attached) Do(ctx context.Context, req cluster.Request) cluster.Reply {
	return a.site.Visit.Do(ctx, req, func(ctx context.Context, req cluster.Request) cluster.Reply {
		return a.noteRejection(req, a.client.Do(ctx, req))
	})
}

// noteRejection abandons the run if a Server has turned down its credentials, since that is no finding.
func (a *attached) noteRejection(req cluster.Request, reply cluster.Reply) cluster.Reply {
	if reply.Rejected {
		reply.Outcome, reply.Excused = history.Fail, true
		a.site.Visit.Abandon(fmt.Errorf("%s rejects the credentials: %s", req.Node, reply.Error))
	}
	return reply
}

// Annotate implements cluster.Annotator.
func (*attached) Annotate(op *history.Op, params cluster.Params) { client.Annotate(op, params) }

func (a *attached) Recover(ctx context.Context, req cluster.Request) cluster.Reply {
	ctx, cancel := context.WithTimeout(ctx, req.Params.Duration("timeout", restartTimeout))
	defer cancel()
	if err := a.client.AwaitReady(ctx, a.topology.Member(req.Node)); err != nil {
		if last := a.client.Ready(context.WithoutCancel(ctx), a.topology.Member(req.Node)); last != nil {
			a.noteRejection(req, client.Failure(last, false))
		}
		return client.Failure(errors.New(a.site.Redact(err.Error())), false)
	}
	return cluster.Reply{Outcome: history.OK}
}

func (a *attached) Close(ctx context.Context) error {
	defer a.client.Close()
	return a.site.Visit.Leave(ctx, operationTimeout, func(ctx context.Context, keys []string) ([]string, error) {
		return a.client.RemoveKeys(ctx, keys, strings.Fields(a.site.Memo.Values[absentProperties]))
	})
}
