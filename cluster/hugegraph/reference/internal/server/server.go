// Package server is the reference's Server: it answers the schema part of
// HugeGraph's REST from a cache, for as long as PD renews its lease.
package server

import (
	"context"
	"encoding/json"
	"log"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/pdclient"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
)

// minPDTimeout is the least that a request waits for PD, however short the lease.
const minPDTimeout = 12 * time.Second

// A Server's mode only ever moves down this list.
const (
	undecided int32 = iota
	oldMode
	leaseMode
)

type server struct {
	config   node.Config
	pd       *pdclient.Client
	counters *node.Counters
	mode     atomic.Int32
	lease    *lease
	cache    *cache
	old      *old
	// echoNow asks for an echo ahead of its time.
	echoNow chan struct{}

	idLock          *semaphore.Weighted
	nextID, idsLeft uint64
}

// Run serves until ctx ends.
func Run(ctx context.Context, config node.Config) (err error) {
	log.Printf("%s: a Server of the lease protocol's reference, which is not HugeGraph (flaw: %q)", config.Name, config.Flaw)
	s := &server{
		config: config, echoNow: make(chan struct{}, 1), idLock: semaphore.NewWeighted(1),
		counters: node.NewCounters(node.FullLoads, node.Resends, node.Handshakes, node.Refusals, node.FencedMS, node.FencedAfterUS, node.NoStreamMS),
	}
	s.lease = newLease(config, s.counters)
	s.cache = &cache{fetch: s.fetch, graphs: map[string]*cached{}}
	s.old = &old{server: s, lock: semaphore.NewWeighted(1)}
	if s.pd, err = pdclient.New(config); err != nil {
		return err
	}
	defer s.pd.Close()
	s.pd.OnResend = func() { s.counters.Add(node.Resends, 1) }

	rest := &http.Server{Addr: config.REST, Handler: s.routes()}
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(rest.ListenAndServe)
	tasks.Go(func() error {
		s.keepStream(ctx)
		return rest.Close()
	})
	return tasks.Wait()
}

func (s *server) fetch(ctx context.Context, request wire.Fetch) (wire.Contents, error) {
	s.counters.Add(node.KVReads, 1)
	contents, err := pdclient.Call(ctx, s.pd, wire.FetchChanges, request)
	if contents.Full {
		s.counters.Add(node.FullLoads, 1)
	}
	return contents, err
}

func (s *server) showCounters(w http.ResponseWriter, _ *http.Request) {
	// Rounded up, so that 0 means never.
	s.counters.Raise(node.FencedMS, (s.lease.timeFenced() + time.Millisecond - 1).Milliseconds())
	_ = json.NewEncoder(w).Encode(s.counters.Values())
}

// resetCounters first catches up, so that no earlier DDL is counted afterwards.
func (s *server) resetCounters(w http.ResponseWriter, r *http.Request) {
	if s.mode.Load() == leaseMode {
		if err := s.catchUp(r.Context()); err != nil {
			s.reply(w, 0, nil, unavailable(err))
			return
		}
	}
	s.lease.forgetLapses()
	s.counters.Reset()
}

func (s *server) catchUp(ctx context.Context) error {
	asked := s.lease.now()
	select {
	case s.echoNow <- struct{}{}:
	default:
	}
	if err := s.lease.renewed.Await(ctx, func() bool { return s.lease.covers(asked) }); err != nil {
		return err
	}
	for _, graph := range s.cache.names() {
		if _, err := s.cache.pin(ctx, graph, false); err != nil {
			return err
		}
	}
	return nil
}
