package workloads

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

// The waits that visibility records. Each ends with the first read to show the
// last acknowledged write.
const (
	// visible begins when a write is acknowledged.
	visible history.Kind = "visible"
	// freshAfter, then a fault's verb, begins when a fault lands or is undone.
	freshAfter history.Kind = "fresh-after-"
)

func visibilityOffers(verbs []cluster.Verb) []Offer {
	if found := verbsNamed(verbs, history.Put, history.Get); len(found) == 2 {
		return []Offer{visibility(found[0], found[1])}
	}
	return nil
}

// visibility overwrites one key, v0, one write at a time, and polls every other
// reader until it shows. A wait that outlasts within= is recorded as failed.
func visibility(put, get cluster.Verb) Offer {
	return Offer{
		Name: "visibility",
		Help: "measure how long each write takes to become visible on the other nodes",
		Params: slices.Concat(callParams(put), []cluster.Param{
			writeParam, readParam, prefixParam, withinParam,
			{Name: "rate", Help: "how often to write", Type: cluster.Rate, Min: 0.001, Max: maxRate},
		}),
		plan: func(params cluster.Params, nodes []history.Node) (*Workload, error) {
			writers, err := nodesAccepting(put, params.List("write"), nodes)
			if err != nil {
				return nil, err
			}
			readers, err := nodesAccepting(get, params.List("read"), nodes)
			if err != nil {
				return nil, err
			}
			if readers = slices.DeleteFunc(readers, func(node string) bool { return node == writers[0] }); len(readers) == 0 {
				return nil, errors.New("visibility needs a reader other than its writer")
			}
			key := []string{newKeyspace(params, "v", 1).Name(0)}
			w := &Workload{workers: 1, within: params.Duration(withinParam.Name, 0)}
			w.addStreams(stream{
				call: Call{Verb: put, Params: selectParams(params, callParams(put))}, rate: params.Float("rate", 4),
				pick: func(draw) ([]string, bool) { return key, true },
			}, writers[:1])
			for _, node := range readers {
				w.polls = append(w.polls, Call{Verb: get, Node: node, Args: key, Params: selectParams(params, []cluster.Param{timeoutParam})})
			}
			return w, nil
		},
	}
}

// poller reads one key on one node for as long as some wait is open. All the
// waits share its reads, so a node that never catches up is not flooded.
type poller struct {
	client *Client
	get    Call
	within time.Duration
	// wake tells the poller of a new wait.
	wake chan struct{}

	mu    sync.Mutex
	waits []wait
}

type wait struct {
	kind  history.Kind
	since int64
	// began is how long the harness had run when the wait opened.
	began int64
	// want is the value that ends it. Nil stands for the last one acknowledged
	// before each read.
	want *string
}

// startPollers starts a poller for each reader. Call wrote with each finished write. stop
// returns once no wait is open.
func (w *Workload) startPollers(ctx context.Context, c *Client) (wrote func(history.Op), stop func()) {
	var running sync.WaitGroup
	var pollers []*poller
	draining := make(chan struct{})
	for _, get := range w.polls {
		p := &poller{client: c, get: get, within: cmp.Or(w.within, c.Timeout), wake: make(chan struct{}, 1)}
		pollers = append(pollers, p)
		running.Go(func() { p.run(ctx, draining) })
	}
	open := func(next wait) {
		next.began, _ = c.Recorder.Running()
		for _, p := range pollers {
			if cluster.IsMember(c.Cluster, c.locate(p.get.Node)) {
				p.add(next)
			}
		}
	}
	unsubscribe := func() {}
	if pollers != nil && c.OnFault != nil {
		unsubscribe = c.OnFault(func(op history.Op) { open(wait{kind: freshAfter + op.Kind, since: *op.Return}) })
	}
	return func(op history.Op) {
			if op.Outcome == history.OK {
				open(wait{kind: visible, since: *op.Return, want: op.Value})
			}
		}, func() {
			unsubscribe()
			close(draining)
			running.Wait()
		}
}

func (p *poller) add(w wait) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waits = append(p.waits, w)
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *poller) run(ctx context.Context, draining <-chan struct{}) {
	id := p.client.NewID()
	for {
		select {
		case <-p.wake:
		case <-draining:
			if len(p.wake) == 0 {
				return
			}
			continue
		}
		for gap, open := p.poll(ctx, id); open; gap, open = p.poll(ctx, id) {
			if ctx.Err() != nil {
				return
			}
			p.pause(ctx, gap)
		}
	}
}

// pause sleeps, but no longer than until the next wait opens.
func (p *poller) pause(ctx context.Context, gap time.Duration) {
	if gap <= time.Millisecond {
		_ = pace.Sleep(ctx, gap)
		return
	}
	select {
	case <-time.After(gap):
	case <-p.wake:
	case <-ctx.Done():
	}
}

// poll reads once, and records the waits that are over. The gap before the next
// read is a tenth of the youngest open wait, which is then measured that closely.
func (p *poller) poll(ctx context.Context, id int) (gap time.Duration, open bool) {
	latest := p.client.lastWritten(p.get.Args[0]).value
	read := p.client.do(ctx, id, p.get, nil)
	ran, _ := p.client.Recorder.Running()

	p.mu.Lock()
	defer p.mu.Unlock()
	p.waits = slices.DeleteFunc(p.waits, func(w wait) bool {
		op := history.Op{Client: id, Node: read.Node, Kind: w.kind, Key: read.Key}
		switch {
		case w.since <= read.Call && shows(read, cmp.Or(w.want, latest)):
			op.Outcome = history.OK
		case w.since <= *read.Return && ran-w.began > int64(p.within):
			op.Outcome, op.Error = history.Fail, "no fresh answer within "+p.within.String()
		default:
			return false
		}
		p.client.Recorder.Span(op, w.since, *read.Return)
		return true
	})
	if len(p.waits) == 0 {
		return 0, false
	}
	return max(time.Millisecond, time.Duration(ran-p.waits[len(p.waits)-1].began)/10), true
}
