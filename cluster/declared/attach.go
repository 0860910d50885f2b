package declared

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/client"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
)

// deletesAtOnce is how many of a run's keys are being removed at a time.
const deletesAtOnce = 16

// attachedPlan only connects.
type attachedPlan struct {
	*plan
	site *cluster.Site
}

// Attach implements cluster.Attachable.
func (p *plan) Attach(site *cluster.Site) (cluster.Plan, error) {
	p.nodes = nil
	clear(p.counts)
	for _, e := range site.Nodes {
		if _, err := spell.Match("role", e.Role, p.file.Roles.Names()); err != nil {
			return nil, fmt.Errorf("%s: %w", e.Name, err)
		}
		p.nodes = append(p.nodes, e.Node)
		p.counts[e.Role]++
	}
	if site.Database != "" {
		return nil, errors.New(`"graph:" is for HugeGraph; a system file has settings`)
	} else if !slices.ContainsFunc(p.roles(), func(r *spec.Role) bool { return p.takes(r, history.Delete) }) {
		return nil, errors.New("none of these nodes takes the verb delete, so a run could not remove its keys")
	}
	return attachedPlan{p, site}, nil
}

func (p attachedPlan) Layout() cluster.Layout {
	layout := p.plan.Layout()
	layout.Upgrades = false
	return layout
}

func (attachedPlan) Admit(req cluster.Request) error {
	if _, common := commonVerbs[req.Kind]; !common {
		return fmt.Errorf("%s is a verb of the system's own, and could touch more than the run's keys", req.Kind)
	}
	return nil
}

func (p attachedPlan) Prepare(_ context.Context, want cluster.Want) (software cluster.Software, err error) {
	p.want, software.Caveat = want, p.caveat
	for _, r := range p.roles() {
		if _, err := p.programs(p.harnessCommands(r), ""); err != nil {
			return software, err
		}
	}
	return software, nil
}

func (p attachedPlan) Start(ctx context.Context, env cluster.Env) (cluster.Cluster, error) {
	if err := p.keepCopy(env.Logs); err != nil {
		return nil, err
	}
	a := &attached{running: &running{plan: p.plan, env: env, ledger: newLedger(p.promises)}, site: p.site, written: map[string]bool{}}
	a.client = client.New(p.file, client.Watch{Recorder: env.Recorder, Logs: env.Logs, LastDisturbed: a.lastDisturbed})
	a.client.Attach(p.site)
	for i, e := range p.site.Nodes {
		if err := a.connect(ctx, e, i+1); err != nil {
			a.disconnect()
			return nil, errors.New(p.site.Redact(fmt.Sprintf("%s: %v", e.Name, err)))
		}
	}
	return a, nil
}

// attached is a running cluster whose keys all get the site's prefix.
type attached struct {
	*running
	site *cluster.Site

	mu sync.Mutex
	// written has each key that a write was sent for, with its prefix.
	written map[string]bool
}

func (a *attached) connect(ctx context.Context, e cluster.Endpoint, number int) (err error) {
	m, role := new(member), a.file.Roles.Find(e.Role)
	host := e.Host
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	m.Target = client.Target{Name: e.Name, Role: role, Values: a.values.With(spec.Values{
		"node": e.Name, "index": strings.TrimPrefix(e.Name, e.Role+"-"), "number": strconv.Itoa(number), "host": host, "port": strconv.Itoa(int(e.Ports[""])),
	})}
	m.Values["port."+string(role.Ports[0])] = m.Values["port"]
	for name, port := range e.Ports {
		m.Values["port."+name] = strconv.Itoa(int(port))
	}
	m.Values["address"] = m.Address("")
	if m.node, err = a.env.Sandbox.Add(ctx, cluster.NodeSpec{Name: e.Name}); err != nil {
		return err
	}
	if err := a.ask(ctx, m, role.Ready); err != nil {
		return fmt.Errorf("it does not serve: %w", err)
	}
	a.members = append(a.members, m)
	return a.client.Connect(ctx, m.Target)
}

func (a *attached) Do(ctx context.Context, req cluster.Request) cluster.Reply {
	prefix := a.site.Prefix
	if req.Items = slices.Clone(req.Items); req.Kind == history.Scan {
		req.Prefix = prefix + req.Prefix
	} else if commonVerbs[req.Kind].Operands == cluster.Key || commonVerbs[req.Kind].Operands == cluster.KeyValue {
		req.Key = prefix + req.Key
	}
	for i := range req.Items {
		req.Items[i].Key = prefix + req.Items[i].Key
	}
	if slices.Contains(writeKinds, req.Kind) {
		a.noteWrite(req.Op)
	}
	reply := a.running.Do(ctx, req)
	// A driver that ignores the prefix must not bring other people's data into the history.
	reply.Items = slices.DeleteFunc(reply.Items, func(item history.Item) bool { return !strings.HasPrefix(item.Key, prefix) })
	for i := range reply.Items {
		reply.Items[i].Key = strings.TrimPrefix(reply.Items[i].Key, prefix)
	}
	return reply
}

func (a *attached) noteWrite(op history.Op) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if op.Key != "" {
		a.written[op.Key] = true
	}
	for _, item := range op.Items {
		a.written[item.Key] = true
	}
}

// Recover holds a node that was killed to the file's promise for a kill.
func (a *attached) Recover(ctx context.Context, req cluster.Request) cluster.Reply {
	a.ledger.lose(a.member(req.Node).Role, a.env.Recorder.Now(), a.promises.SurviveKill)
	return a.running.Recover(ctx, req)
}

// SettleDrivers implements cluster.Driven. It ends the drivers, so the keys go first.
func (a *attached) SettleDrivers(ctx context.Context) error {
	ctx, cancel := a.within(context.WithoutCancel(ctx), a.file.StartTimeout)
	defer cancel()
	_ = a.site.Restore(ctx) // the sandbox tries again, and reports it
	a.removeKeys(ctx)
	return a.client.Settle(ctx)
}

// removeKeys tries each node in turn, since only a leader may take a delete.
func (a *attached) removeKeys(ctx context.Context) {
	for _, m := range a.members {
		var deletes errgroup.Group
		deletes.SetLimit(deletesAtOnce)
		for _, key := range slices.Collect(maps.Keys(a.written)) {
			deletes.Go(func() error {
				ctx, cancel := a.within(ctx, a.file.Timeout)
				defer cancel()
				req := cluster.Request{Op: history.Op{Node: m.Name, Kind: history.Delete, Key: key}}
				if a.takes(m.Role, history.Delete) && a.client.Do(ctx, m.Target, req).Outcome == history.OK {
					a.mu.Lock()
					defer a.mu.Unlock()
					delete(a.written, key)
				}
				return nil
			})
		}
		_ = deletes.Wait()
	}
}

func (a *attached) Close(context.Context) error {
	if a.disconnect(); len(a.written) > 0 {
		return fmt.Errorf("%d keys that begin with %s could not be removed", len(a.written), a.site.Prefix)
	}
	return nil
}
