package declared

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	// A setting may say where keys are, as a bucket's name does.
	if site.Cleaning {
		p.values = site.Memo.Values
	}
	site.Memo.System, site.Memo.Values = cmp.Or(p.path, p.Name()), p.values
	return attachedPlan{p, site}, nil
}

func (p attachedPlan) Layout() cluster.Layout {
	layout := p.plan.Layout()
	layout.Upgrades, layout.Faults, layout.Joins, layout.Leaves = false, nil, nil, nil
	layout.Reach = nil // whoever started these nodes may have joined them in any way
	return layout
}

func (p attachedPlan) Admit(req cluster.Request) error {
	if !p.isCommon(req.Kind) {
		return fmt.Errorf("%s is a verb of the system's own, and could touch more than the run's keys", req.Kind)
	}
	return nil
}

func (p attachedPlan) Prepare(_ context.Context, want cluster.Want) (software cluster.Software, err error) {
	p.want, software.Caveat = want, p.caveat
	for _, r := range p.roles() {
		if _, err := p.programs(p.clientCommands(r), ""); err != nil {
			return software, err
		}
	}
	return software, nil
}

func (p attachedPlan) Start(ctx context.Context, env cluster.Env) (cluster.Cluster, error) {
	if err := p.keepCopy(env.Logs); err != nil {
		return nil, err
	}
	a := &attached{running: &running{plan: p.plan}, site: p.site}
	a.begin(env)
	a.client.Attach(p.site)
	for i, e := range p.site.Nodes {
		if err := a.add(ctx, e, i+1); err != nil {
			a.disconnect()
			return nil, fmt.Errorf("%s: %w", e.Name, err)
		}
	}
	for _, m := range a.members {
		if err := a.connect(ctx, m); err != nil {
			a.disconnect()
			return nil, fmt.Errorf("%s: %w", m.Name, err)
		}
	}
	if p.site.Cleaning {
		return a, nil
	}
	if err := a.checkAccess(ctx); err != nil {
		return nil, errors.Join(cmp.Or(context.Cause(a.Trusted()), err), a.Close(context.WithoutCancel(ctx)))
	}
	return a, nil
}

// attached is a running cluster whose keys all get the site's prefix.
type attached struct {
	*running
	site *cluster.Site

	// leftBehind is set by leave, and names the keys that may remain.
	leaving    sync.Once
	leftBehind error
}

func (a *attached) add(ctx context.Context, e cluster.Endpoint, number int) (err error) {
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
	m.node, err = a.env.Sandbox.Add(ctx, cluster.NodeSpec{Name: e.Name})
	a.members = append(a.members, m)
	return err
}

func (a *attached) connect(ctx context.Context, m *member) error {
	if err := a.ask(ctx, m, m.Role.Ready); err != nil {
		return fmt.Errorf("it does not serve: %w", err)
	}
	return a.client.Connect(ctx, m.Target)
}

func (a *attached) Do(ctx context.Context, req cluster.Request) cluster.Reply {
	reply := a.visit(ctx, req, a.running.Do)
	// One key may be closed to the user. But if a key of our own choosing is closed too, the credentials no longer hold.
	if a.rejects(req.Kind, reply) && !a.stillAdmits(ctx, a.member(req.Node), req.Kind) {
		a.site.Visit.Abandon(rejection(req.Node, req.Kind, reply))
	}
	return reply
}

// visit has do perform an operation on the run's own keys, in sight of the site's Visit.
func (a *attached) visit(ctx context.Context, req cluster.Request, do func(context.Context, cluster.Request) cluster.Reply) cluster.Reply {
	return a.site.Visit.Do(ctx, req, func(ctx context.Context, req cluster.Request) cluster.Reply {
		reply := do(ctx, withPrefix(a.site.Prefix, req))
		if reply.Rejected {
			reply.Outcome, reply.Excused = history.Fail, true
		}
		reply.Items = slices.DeleteFunc(withoutPrefix(a.site.Prefix, reply.Items), func(item history.Item) bool { return item.Key == accessKey })
		return reply
	})
}

// send performs an operation that is no part of the history. Its key has the prefix already.
func (a *attached) send(ctx context.Context, req cluster.Request) cluster.Reply {
	ctx, cancel := a.within(ctx, a.file.Timeout)
	defer cancel()
	return a.client.Do(ctx, a.member(req.Node).Target, req)
}

// Recover holds a node that was killed to the file's promise for a kill.
func (a *attached) Recover(ctx context.Context, req cluster.Request) cluster.Reply {
	a.ledger.lose(a.member(req.Node).Role, a.env.Recorder.Now(), a.promises.SurviveKill)
	reply := a.running.Recover(ctx, req)
	if m := a.member(req.Node); reply.Outcome != history.OK && a.takes(m.Role, history.Get) {
		if read := a.onAccessKey(context.WithoutCancel(ctx), m, history.Get); a.rejects(history.Get, read) {
			a.site.Visit.Abandon(rejection(m.Name, history.Get, read))
		}
	}
	reply.Error = a.site.Redact(reply.Error)
	return reply
}

// SettleDrivers implements cluster.Driven. It ends the drivers, so the keys go first.
func (a *attached) SettleDrivers(ctx context.Context) error {
	ctx, cancel := a.within(context.WithoutCancel(ctx), a.file.StartTimeout+a.file.Timeout)
	defer cancel()
	a.leave(ctx)
	return a.client.Settle(ctx)
}

func (a *attached) leave(ctx context.Context) {
	a.leaving.Do(func() { a.leftBehind = a.site.Visit.Leave(ctx, a.file.Timeout, a.removeKeys) })
}

// removeKeys is a cluster.KeyRemover.
func (a *attached) removeKeys(ctx context.Context, keys []string) (left []string, cause error) {
	var mu sync.Mutex
	var removals errgroup.Group
	removals.SetLimit(deletesAtOnce)
	for _, key := range keys {
		removals.Go(func() error {
			err := a.removeKey(ctx, a.site.Prefix+key)
			if err != nil {
				mu.Lock()
				defer mu.Unlock()
				left = append(left, key)
			}
			return err
		})
	}
	cause = removals.Wait()
	return left, cause
}

// removeKey tries each node in turn, since only a leader may take a delete. Some systems refuse
// to delete an absent key, or only accept the request, so it then looks whether any node has the key.
func (a *attached) removeKey(ctx context.Context, key string) (err error) {
	for _, m := range a.takersOf(history.Delete) {
		reply := a.send(ctx, cluster.Request{Op: history.Op{Node: m.Name, Kind: history.Delete, Key: key}})
		if reply.Outcome == history.OK {
			return nil
		}
		err = fmt.Errorf("%s: %s", m.Name, reply.Error)
	}
	mayHaveIt := func(m *member) bool {
		reply := a.send(ctx, cluster.Request{Op: history.Op{Node: m.Name, Kind: history.Get, Key: key}})
		return reply.Outcome != history.OK || reply.Value != nil || len(reply.Members) > 0
	}
	if readers := a.takersOf(history.Get); len(readers) > 0 && !slices.ContainsFunc(readers, mayHaveIt) {
		return nil
	}
	return err
}

func (a *attached) takersOf(verb history.Kind) []*member {
	return slices.DeleteFunc(slices.Clone(a.members), func(m *member) bool { return !a.takes(m.Role, verb) })
}

func (a *attached) Close(ctx context.Context) error {
	a.leave(ctx)
	a.disconnect()
	return a.leftBehind
}
