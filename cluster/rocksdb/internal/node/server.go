package node

import (
	"errors"
	"fmt"
	"net/rpc"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster/internal/reexec"
	"github.com/stalemate-dev/stalemate/cluster/internal/socket"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/inside"
)

// Program takes the library's path and the socket's.
const Program reexec.Program = "__rocksdb-node"

func init() { Program.Serve(serve) }

// settleLimit bounds the wait for background work, which under load never ends.
const settleLimit = time.Second

type server struct {
	library *capi.Library

	mu     sync.RWMutex
	db     *capi.DB // nil after an open that failed
	config Config
	// A reader has the state of moment, and opened when its folder was as files says.
	moment Moment
	files  string

	viewMu sync.Mutex
	view   View

	statistics statistics
	// issuesLoad says that the node has been given load to issue itself.
	issuesLoad atomic.Bool
	writing    writesInFlight
}

func serve(args []string) error {
	if len(args) != 2 {
		return errors.New("a node takes a library and a socket")
	}
	// Where Yama is on, a debugger could otherwise not take the stacks of a hang. It must still be this user's.
	_ = unix.Prctl(unix.PR_SET_PTRACER, unix.PR_SET_PTRACER_ANY, 0, 0, 0)
	library, err := capi.Load(args[0])
	if err != nil {
		return err
	}
	loads, err := socket.Listen(LoadSocket(args[1]))
	if err != nil {
		return err
	}
	listener, err := socket.Listen(args[1])
	if err != nil {
		return err
	}
	s, calls := &server{library: library}, rpc.NewServer()
	s.closeOnSIGTERM()
	go inside.Serve(loads, s.openLoad)
	if err := calls.RegisterName("Node", s); err != nil {
		return err
	}
	calls.Accept(listener)
	return errors.New("the socket closed")
}

// Do puts the library's errors in the reply, so that an error from the call
// itself always means that the outcome is unknown.
func (s *server) Do(req *Request, reply *Reply) error {
	if req.Action <= Rollback || req.changesExtractor() {
		s.mu.Lock()
		defer s.mu.Unlock()
	} else {
		s.mu.RLock()
		defer s.mu.RUnlock()
	}
	reply.View, reply.Moment = s.currentView(), s.moment
	if s.issuesLoad.Load() {
		reply.Writing = s.writing.oldest(nil)
	}
	switch req.Action {
	case Write, Ingest, Swap, CommitBegun:
		defer s.writing.end(s.writing.begin(nil, req.At))
	case Get, MultiGet, Scan, Walk:
		s.noteRead()
	default:
	}
	began := time.Now()
	err := s.do(req, reply)
	reply.Inside = int64(time.Since(began))
	if err != nil {
		reply.Error, reply.Conflict, reply.Ended = err.Error(), errors.Is(err, capi.ErrConflict), errors.Is(err, capi.ErrEnded)
		reply.NotSent = reply.Conflict || errors.Is(err, capi.ErrNotSent)
	} else if req.Action == Flush || req.Action == Compact {
		s.settle()
	}
	return nil
}

func (s *server) do(req *Request, reply *Reply) error {
	if req.Action == Open {
		return s.open(req, reply)
	}
	if req.Action == Forget || req.Action == Close {
		s.close()
		s.view = View{}
		if req.Action == Close {
			return nil
		}
		return os.RemoveAll(s.config.Scratch)
	}
	if s.db == nil {
		return errNotOpen
	}
	families := req.Families
	if len(families) == 0 && req.Action >= SetOptions {
		families = s.db.Families()
	}
	switch req.Action {
	case CreateFamily:
		return s.db.CreateFamily(s.config.Family(families[0]))
	case DropFamily:
		return s.db.DropFamily(families[0])
	case Prepare:
		return s.db.Prepare(req.Name, req.Entries)
	case Commit:
		return s.db.Commit(req.Name)
	case Rollback:
		return s.db.Rollback(req.Name)
	case Write:
		return s.db.Write(req.Entries, req.Durability, req.Merge)
	case Ingest:
		return s.ingest(req)
	case Get, MultiGet, Scan, Walk:
		return s.read(req, reply)
	case Snapshot:
		_ = s.db.DropSnapshot(req.Ends) // there may be none
		s.db.Snapshot(req.ID)
	case DropSnapshot:
		return s.db.DropSnapshot(req.Ends)
	case MakeCopy:
		return s.makeCopy(req, reply)
	case SetOptions:
		return s.setOptions(req, families)
	case CatchUp:
		return s.catchUp(req.At, reply)
	case Flush:
		return s.db.Flush(families)
	case FlushWAL:
		return s.db.FlushWAL()
	case Compact:
		return s.db.Compact(families, req.Range.Lower, req.Range.Upper, req.Bottommost)
	case Stats:
		reply.Counters = []history.Counter{
			{Name: "memtables", Value: int64(len(families)) + s.db.Property("rocksdb.num-immutable-mem-table")},
			{Name: "memtable_bytes", Value: s.db.Property("rocksdb.size-all-mem-tables")},
		}
	case Statistics:
		reply.Counters = s.counters()
	case Tables:
		reply.Names = s.db.Tables(families[0])
	default:
		return s.transact(req)
	}
	return nil
}

// transact takes the steps of a transaction, other than its reads.
func (s *server) transact(req *Request) error {
	switch txn := req.Reading.Txn; req.Action {
	case Swap:
		return s.db.Swap(req.From, req.Entries[0], req.Durability)
	case Begin:
		_ = s.db.End(req.Ends, false) // there may be none
		s.db.Begin(req.ID, req.Durability, req.WithSnapshot)
		return nil
	case Stage:
		return s.db.Stage(txn, req.Entries)
	case SavePoint:
		return s.db.SavePoint(txn)
	case RollbackToSavePoint:
		return s.db.RollbackToSavePoint(txn)
	case CommitBegun, RollbackBegun:
		return s.db.End(txn, req.Action == CommitBegun)
	default:
		return fmt.Errorf("%w: unknown action %d", capi.ErrNotSent, req.Action)
	}
}

// settle waits for the files that a flush or compaction made obsolete to be
// deleted, which happens after the call returns. Otherwise the next step's
// catch-up would sometimes overlap that, and so promise nothing.
func (s *server) settle() {
	for began := time.Now(); time.Since(began) < settleLimit; time.Sleep(100*time.Microsecond + time.Since(began)/4) {
		if s.db.Property("rocksdb.num-running-flushes")+s.db.Property("rocksdb.num-running-compactions") == 0 {
			return
		}
	}
}
