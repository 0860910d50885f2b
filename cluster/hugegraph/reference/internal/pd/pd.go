// Package pd is the reference's PD: a raft group that commits DDLs, tells
// Servers of them, and grants their leases.
package pd

import (
	"context"
	"encoding/json"
	"log"
	"net"
	"net/http"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/pdclient"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
)

type member struct {
	config   node.Config
	state    *state
	group    *group
	counters *node.Counters
	// leader passes clients' calls on to whichever member leads, this one included.
	leader *pdclient.Client
	// leadership is nil unless this member leads.
	leadership atomic.Pointer[leadership]
	elected    node.Signal
}

// Run serves until ctx ends.
func Run(ctx context.Context, config node.Config) error {
	old, err := startsOld(config)
	if err != nil {
		return err
	}
	log.Printf("%s: a PD of the lease protocol's reference, which is not HugeGraph (old: %t, flaw: %q)", config.Name, old, config.Flaw)
	m := &member{config: config, state: newState(config.Flaw, old), counters: node.NewCounters(node.Lag)}
	if m.leader, err = pdclient.New(config); err != nil {
		return err
	}
	defer m.leader.Close()
	if m.group, err = joinGroup(config, m.state); err != nil {
		return err
	}
	rpc, rest := wire.NewServer(), &http.Server{Addr: config.REST, Handler: m.routes()}
	m.register(rpc)
	m.registerHugeGraph(rpc)

	tasks, ctx := errgroup.WithContext(ctx)
	for _, address := range config.GRPC {
		tasks.Go(func() error {
			listener, err := net.Listen("tcp", address)
			if err != nil {
				return err
			}
			return rpc.Serve(listener)
		})
	}
	tasks.Go(rest.ListenAndServe)
	tasks.Go(func() error { m.lead(ctx); return nil })
	tasks.Go(func() error {
		<-ctx.Done()
		rest.Close()
		rpc.Stop()
		return m.group.close()
	})
	return tasks.Wait()
}

// Status is the page at / on the REST port.
type Status struct {
	// Leader is the advertised address of the leader, if one is known.
	Leader       string `json:"leader"`
	Transactions bool   `json:"transactions"`
}

func (m *member) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		status := Status{Transactions: m.state.enabled()}
		_, leader := m.group.LeaderWithID()
		for _, pd := range m.config.PDs {
			if pd.Name == string(leader) && (leader != m.group.self.ID || m.confirm(r.Context()) == nil) {
				status.Leader = pd.Advertised
			}
		}
		_ = json.NewEncoder(w).Encode(status)
	})
	mux.HandleFunc("GET "+node.CountersPath, func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(m.counters.Values())
	})
	mux.HandleFunc("DELETE "+node.CountersPath, func(http.ResponseWriter, *http.Request) { m.counters.Reset() })
	return mux
}
