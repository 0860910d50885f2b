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

// layOut gives every node its address, and then tells it of its peers.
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
			text, needed := r.listPeers(m, peers)
			m.Values["peers."+peers.Name] = text
			routes = append(routes, slices.DeleteFunc(needed, func(route network.Route) bool { return slices.Contains(routes, route) })...)
		}
	}
	r.proxy, err = network.Start(routes)
	return err
}

// listPeers writes a list of peers as one node is to see it, and returns the routes that its addresses need.
func (r *running) listPeers(m *member, peers *spec.Peers) (text string, routes []network.Route) {
	var each []string
	for _, peer := range r.withRole(string(peers.Role)) {
		if peer == m && peers.Others {
			continue
		}
		route := network.NewRoute(r.env.Sandbox, m.node, peer.node, peer.ports[peers.Port])
		address := route.Target
		if peer != m && !peers.Direct {
			address, routes = route.Listen, append(routes, route)
		}
		each = append(each, peers.Each.Fill(peer.Values.With(spec.Values{
			"host": address.Addr().String(), "port": strconv.Itoa(int(address.Port())), "address": address.String(),
		}).Get))
	}
	return strings.Join(each, *peers.Join), routes
}

// launch starts all nodes at once, but for those that wait until another role serves.
func (r *running) launch(ctx context.Context) error {
	serving := map[*member]chan struct{}{}
	for _, m := range r.members {
		serving[m] = make(chan struct{})
	}
	starts, ctx := errgroup.WithContext(ctx)
	for _, m := range r.members {
		starts.Go(func() error {
			for _, earlier := range r.members {
				if !slices.Contains(m.Role.After, spec.Name(earlier.Role.Name)) {
					continue
				}
				select {
				case <-serving[earlier]:
				case <-ctx.Done():
					return context.Cause(ctx)
				}
			}
			err := r.launchOne(ctx, m)
			if err == nil {
				close(serving[m])
			}
			return err
		})
	}
	return starts.Wait()
}

func (r *running) launchOne(ctx context.Context, m *member) error {
	starting, cancel := r.within(ctx, r.file.StartTimeout)
	defer cancel()
	err := m.writeFiles()
	if err == nil {
		err = r.startEmpty(starting, m)
	}
	if err == nil {
		err = r.awaitReady(starting, m, func() bool { return false })
	}
	if err == nil {
		err = r.checkNotExposed(starting, m)
	}
	if err != nil {
		return err
	}
	return r.client.Connect(ctx, m.Target)
}

func (r *running) within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return r.env.Recorder.WithTimeout(ctx, limit, errors.New("gave up after "+limit.String()))
}

// ask gives a probe the time of one operation.
func (r *running) ask(ctx context.Context, m *member, probe *spec.Probe) error {
	ctx, cancel := r.within(ctx, r.file.Timeout)
	defer cancel()
	return r.client.Ask(ctx, m.Target, probe)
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
