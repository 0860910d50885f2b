package client

import (
	"context"
	"errors"
	"sync"

	"google.golang.org/grpc"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/pdrpc"
	"github.com/stalemate-dev/stalemate/history"
)

// leaderChanged is a value of PD's WatchState.
const leaderChanged = 2

var errNotWatching = errors.New("the watch is not connected")

// mirror is a copy of the watched: keys that is kept by PD's watch alone, as a
// cache would be. It lists them afresh each time it subscribes, so it is wrong
// only if an open stream lost or reordered an event.
type mirror struct {
	once sync.Once
	stop context.CancelFunc
	task sync.WaitGroup

	mu sync.Mutex
	// values is nil between streams.
	values map[string]*string
	opened bool
}

// open starts the watch on first use, and waits for its first stream.
func (w *mirror) open(ctx context.Context, c *Client) error {
	w.once.Do(func() {
		var life context.Context
		life, w.stop = context.WithCancel(context.Background())
		w.task.Go(func() { _ = poll(life, func() error { return w.follow(life, c) }) })
	})
	return poll(ctx, func() error {
		w.mu.Lock()
		defer w.mu.Unlock()
		if !w.opened {
			return errNotWatching
		}
		return nil
	})
}

func (w *mirror) close() {
	w.once.Do(func() { w.stop = func() {} })
	w.stop()
	w.task.Wait()
}

// follow applies one stream's events, and returns why it ended.
func (w *mirror) follow(ctx context.Context, c *Client) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	leader, err := c.Leader(ctx)
	if err != nil {
		return err
	}
	prefix := key{kind: watched}.String()
	stream, err := c.grpc[leader].NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, kvService+"watchPrefix")
	if err != nil {
		return err
	}
	var frame pdrpc.Message
	if err := errors.Join(stream.SendMsg(new(pdrpc.Message{}.With(3, prefix))), stream.CloseSend(), stream.RecvMsg(&frame)); err != nil {
		return err
	}
	items, err := c.scanKV(ctx, leader, prefix)
	if err != nil {
		return err
	}
	values := map[string]*string{}
	for _, item := range items {
		values[item.Key] = item.Value
	}
	w.replace(values)
	defer w.replace(nil)
	for frame.Number(4) != leaderChanged {
		w.apply(frame.All(2))
		if err := stream.RecvMsg(&frame); err != nil {
			return err
		}
	}
	return errNotWatching
}

func (w *mirror) replace(values map[string]*string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.values, w.opened = values, true
}

func (w *mirror) apply(events []pdrpc.Message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, event := range events {
		pair := event.Get(1)
		if event.Number(3) == pdrpc.DeleteEvent {
			delete(w.values, pair.Text(1))
		} else {
			w.values[pair.Text(1)] = new(pair.Text(2))
		}
	}
}

func (w *mirror) read(req cluster.Request) (reply cluster.Reply, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.values == nil {
		return reply, errNotWatching
	}
	if req.Kind == history.Get {
		return cluster.Reply{Value: w.values[req.Key]}, nil
	}
	for key, value := range w.values {
		reply.Items = append(reply.Items, history.Item{Key: key, Value: value})
	}
	reply.Items = inside(reply.Items, req.Prefix)
	return reply, nil
}
