package verbs

import (
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
	"github.com/stalemate-dev/stalemate/history"
)

// RocksDB tries to recover every 5 s. The nodes of a search wait a hundred times less, and have room for a busy machine.
const (
	recoveryLimit        = 12 * time.Second
	hurriedRecoveryLimit = time.Second
)

var awaitRecoveryVerb = define[awaitRecovery](cluster.Verb{
	Name: "await-recovery", Roles: onPrimary, Timeout: recoveryLimit + 5*time.Second,
	Help: "waits until the database takes writes after an error; from then on that error excuses nothing",
}, space.Moves{space.Troubles: {{Step: "await-recovery primary", Weight: 1, Share: 0.2, Alone: true}}})

type awaitRecovery struct {
	bare
	// Patient says that the database must recover, so that it is worth waiting for.
	Patient bool
}

func (s *awaitRecovery) run(op *session.Op) cluster.Reply {
	s.Patient = op.Promises.MustRecover(op.Call)
	reply := op.Send(s)
	if reply.Outcome == history.OK {
		op.Promises.FoundSound(op.Call)
	}
	return reply
}

func (s *awaitRecovery) Wire(c *wire.Codec) { c.Fields(&s.Patient) }

func (*awaitRecovery) Traits() node.Traits { return node.Traits{Task: promise.Recovering} }

// Serve asks with an empty batch. It first lets background work end, since that may have met an error that it has yet to report.
func (s *awaitRecovery) Serve(j *node.Job) error {
	limit := recoveryLimit
	if j.DB.Impatient {
		limit = hurriedRecoveryLimit
	}
	for began := time.Now(); ; time.Sleep(200*time.Microsecond + time.Since(began)/8) {
		late := time.Since(began) > limit
		if j.DB.Working() && !late {
			continue
		}
		err := j.DB.Write(nil, capi.Durability{}, false)
		if err == nil || late || !s.Patient || !strings.Contains(err.Error(), "No space left") {
			return err
		}
	}
}

func (*awaitRecovery) export(w *cpp.Writer) { w.Status("AwaitRecovery(*%s)", w.DB.Name) }
