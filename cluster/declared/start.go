package declared

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/client"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/cluster/network"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

// firstProbeGap is the wait between the first probes. It grows with the time that has passed.
const firstProbeGap = 5 * time.Millisecond

func (p *plan) Start(ctx context.Context, env cluster.Env) (cluster.Cluster, error) {
	r, began := &running{plan: p}, time.Now()
	r.begin(env)
	err := p.keepCopy(env.Logs)
	if err == nil {
		err = r.layOut(ctx)
	}
	if err == nil {
		err = r.launch(ctx)
	}
	if err != nil {
		r.disconnect()
		return nil, err
	}
	r.startup = time.Since(began)
	return r, nil
}

// layOut gives every node its address, and the proxy its routes.
func (r *running) layOut(ctx context.Context) (err error) {
	for i, node := range r.nodes {
		m, err := r.newMember(node, i+1)
		if err == nil {
			err = r.place(ctx, m)
		}
		if err != nil {
			return err
		}
		r.members = append(r.members, m)
	}
	var routes []network.Route
	for _, m := range r.members {
		for _, peers := range m.Role.Peers {
			for _, peer := range r.members {
				if route, proxied := r.route(m, peer, peers); proxied && !slices.Contains(routes, route) {
					routes = append(routes, route)
				}
			}
		}
	}
	r.proxy, err = network.Start(routes)
	return err
}

// route returns the way through the proxy by which a list of peers leads from one node to another, if it does.
func (r *running) route(from, to *member, peers *spec.Peers) (route network.Route, proxied bool) {
	if to == from || peers.Direct || to.Role.Name != string(peers.Role) || to.ports == nil { // an attached node has no ports of ours
		return route, false
	}
	return network.NewRoute(r.env.Sandbox, from.node, to.node, to.ports[peers.Port]), true
}

// listPeers writes a list of peers as one node is to see it. A node that is joining is in its own lists.
func (r *running) listPeers(m *member, peers *spec.Peers) string {
	var each []string
	for _, peer := range r.members {
		if peer.Role.Name != string(peers.Role) || peer == m && peers.Others || peer != m && peer.absent.Load() {
			continue
		}
		host, port := peer.Values["host"], peer.Values["port."+string(peers.Port)]
		if route, proxied := r.route(m, peer, peers); proxied {
			host, port = route.Listen.Addr().String(), strconv.Itoa(int(route.Listen.Port()))
		}
		each = append(each, peers.Each.Fill(peer.Values.With(spec.Values{"host": host, "port": port, "address": host + ":" + port}).Get))
	}
	return strings.Join(each, *peers.Join)
}

// launch starts all roles at once, but for those that wait until another role serves.
func (r *running) launch(ctx context.Context) error {
	serving := map[spec.Name]chan struct{}{}
	for _, role := range r.file.Roles {
		serving[spec.Name(role.Name)] = make(chan struct{})
	}
	starts, ctx := errgroup.WithContext(ctx)
	for _, role := range r.file.Roles {
		starts.Go(func() error {
			for _, earlier := range role.After {
				select {
				case <-serving[earlier]:
				case <-ctx.Done():
					return context.Cause(ctx)
				}
			}
			err := r.launchRole(ctx, role)
			if err == nil {
				close(serving[spec.Name(role.Name)])
			}
			return err
		})
	}
	return starts.Wait()
}

// launchRole starts a role's nodes, and makes a cluster of them.
func (r *running) launchRole(ctx context.Context, role *spec.Role) error {
	members := r.withRole(role.Name)
	err := onEach(ctx, members, func(ctx context.Context, m *member) error { return r.launchOne(ctx, m, role.Command) })
	if err == nil && len(members) > 0 {
		err = r.change(ctx, "bootstrap", members[0], role.Bootstrap)
	}
	if err == nil {
		err = onEach(ctx, members, func(ctx context.Context, m *member) error { return r.client.Connect(ctx, m.Target) })
	}
	if err == nil && len(members) > 0 && role.Leader != nil && (role.Bootstrap != nil || role == r.file.Led()) {
		_, err = r.find(ctx, role.Name, true)
	}
	return err
}

func onEach(ctx context.Context, members []*member, do func(context.Context, *member) error) error {
	all, ctx := errgroup.WithContext(ctx)
	for _, m := range members {
		all.Go(func() error { return do(ctx, m) })
	}
	return all.Wait()
}

// launchOne starts a node that has no data, and waits until it is ready.
func (r *running) launchOne(ctx context.Context, m *member, c spec.Command) error {
	ctx, cancel := r.within(ctx, r.file.StartTimeout)
	defer cancel()
	err := r.writeFiles(m)
	if err == nil {
		err = r.startEmpty(ctx, m, c)
	}
	if err == nil {
		err = r.awaitReady(ctx, m, func() bool { return false })
	}
	if err == nil {
		err = r.checkNotExposed(ctx, m)
	}
	return err
}

func (r *running) within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return r.env.Recorder.WithTimeout(ctx, limit, errors.New("gave up after "+limit.String()))
}

// ask gives a probe the time of one operation.
func (r *running) ask(ctx context.Context, m *member, probe *spec.Probe) error {
	ctx, cancel := r.within(ctx, r.file.Timeout)
	defer cancel()
	return r.client.Ask(ctx, client.Target{Name: m.Name, Role: m.Role, Values: r.valuesOf(m)}, probe)
}

// awaitReady repeats the node's probe until it says yes, the node ends, or hopeless is true.
func (r *running) awaitReady(ctx context.Context, m *member, hopeless func() bool) error {
	var answer error
	for began := time.Now(); ; {
		err := r.ask(ctx, m, m.Role.Ready)
		if ctx.Err() == nil || answer == nil {
			answer = err
		}
		switch process := m.node.Process(); {
		case !process.Running() && process.Status == "exit status 0":
			return m.blame(m.Role.At.Errorf("%s ended with %s before it served; its program must stay in the foreground", m.Name, process.Status))
		case !process.Running():
			return m.blame(m.Role.At.Errorf("%s ended with %s before it served", m.Name, process.Status))
		case err == nil:
			return nil
		case hopeless():
			return fmt.Errorf("not serving while another node is down: %w", answer)
		case pace.Sleep(ctx, firstProbeGap+time.Since(began)/20) != nil:
			at := cmp.Or(m.Role.Ready.At, m.Role.At)
			return m.blame(at.Errorf("%s is not ready (%w); the last try of its probe: %w", m.Name, context.Cause(ctx), answer))
		}
	}
}
