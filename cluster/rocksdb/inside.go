package rocksdb

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/verbs"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/inside"
)

// This file lets a node issue a workload's operations itself. The harness hears of those only
// afterwards, so it allows that only where no promise depends on its following each write.

// insideParams are the parameters that a node heeds in the load that it issues.
var insideParams = []string{"wal", "sync", "random", "value-size", "compressibility", "timeout"}

// host is an instance, for one stream that it issues.
type host struct {
	*running
	in      *session.Instance
	options node.LoadOptions
}

// Host returns a node's side of a stream with these requests, or why the harness must issue it.
func (r *running) Host(samples []cluster.Request) (inside.Host, error) {
	in := r.Instance(samples[0].Node)
	h := &host{running: r, in: in, options: node.LoadOptions{Shared: in.Role == role.Primary && len(r.Instances) > 1}}
	for _, req := range samples {
		if err := h.admit(req); err != nil {
			return nil, err
		}
	}
	in.TakesLoad()
	return h, nil
}

func (h *host) admit(req cluster.Request) error {
	followed := admission.ReadsFollowed
	if req.Kind == history.Put {
		followed = admission.WritesFollowed
	}
	if use := h.Steps.FirstUse(followed); use != "" {
		return fmt.Errorf("the scenario has %s", use)
	}
	for _, p := range req.Params {
		if !slices.Contains(insideParams, p.Name) {
			return fmt.Errorf("it has %s=", p.Name)
		}
	}
	f, err := h.Families().Find(family.Of(req.Key))
	switch {
	case err != nil:
		return err
	case f.Later || f.Dropped:
		return fmt.Errorf("a step makes or drops column family %s", f.Name)
	case h.in.Role == role.Reader:
		return errors.New("a reader's answers depend on what it last opened")
	case h.in.Role == role.Follower && f.Name != family.Default:
		return errors.New("a follower has only the default column family")
	case req.Kind != history.Put:
		h.options.Reads = true
		return nil
	}
	d := verbs.DurabilityOf(req)
	h.options.Durability = d
	if !d.NoWAL && (d.Sync || !h.plan.options.Primary().Enabled("manual_wal_flush")) {
		return nil
	}
	if h.options.Shared || h.plan.load.reopens {
		return errors.New("a write that is in no file needs a primary that is alone, and that never opens again")
	}
	h.Promises.UntrackedWritesBegan()
	return nil
}

func (h *host) Options() []byte {
	text, _ := json.Marshal(h.options) // it has only truth values
	return text
}

func (h *host) Connect() (*net.UnixConn, <-chan struct{}, error) {
	return h.in.ConnectForLoad()
}

func (h *host) NoteFinished() { h.in.FinishedLoad() }

// Qualify gives an operation that the node issued the promise or the excuse that it would have had from the harness.
func (h *host) Qualify(op *history.Op, v inside.View) {
	if op.Outcome != history.OK {
		var reply cluster.Reply
		failed := session.Op{Session: h.Session, Request: &cluster.Request{Op: *op}, Target: h.in}
		failed.ExcuseFailure(promise.Serving, &reply)
		op.Excuse = reply.Excuse()
	}
	if op.Kind == history.Put || op.Outcome != history.OK {
		return
	}
	keys, view := promise.Key(op.Key), promise.View{Opened: v.Opened, CaughtUp: v.Since}
	if h.in.Role == role.Primary {
		view = promise.View{Writing: v.Since}
	}
	if op.Kind == history.Scan {
		keys, op.Except = promise.Keys{Prefix: op.Prefix, Lower: op.Lower}, h.Families().Outside(family.Of(op.Prefix))
	}
	session.SetPromise(op, op.Call, h.Promises.Promise(promise.Read{Node: h.in.Name, Call: op.Call, View: view}, keys))
}
