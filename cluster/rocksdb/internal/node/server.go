package node

import (
	"errors"
	"net"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster/internal/reexec"
	"github.com/stalemate-dev/stalemate/cluster/internal/socket"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
	"github.com/stalemate-dev/stalemate/internal/coverage"
	"github.com/stalemate-dev/stalemate/internal/inside"
)

// Program takes the library's path and the socket's. Its main function is Protocol.Serve.
const Program reexec.Program = "__rocksdb-node"

// These bound the wait for background work, which never ends under load, or with some options. In a search, the longer would pass for a hang.
const settleLimit, hurriedSettleLimit = time.Second, 100 * time.Millisecond

type server struct {
	library *capi.Library

	// mu is held during each call, and held exclusively by a call that runs alone.
	mu sync.RWMutex
	// DB is nil after an open that failed. Only a call that runs alone may change Config.
	DB     *capi.DB
	Config Config
	// A reader has the state of moment, and opened when its folder was as files says.
	moment promise.Moment
	files  string

	viewMu sync.Mutex
	view   promise.View

	statistics statistics
	// issuesLoad says that the node has been given load to issue itself.
	issuesLoad atomic.Bool
	writing    writesInFlight
}

// Job is one call that a node is serving. It gives the call the node's DB and Config.
type Job struct {
	*server
	// ID and At are the Request's.
	ID, At int64
	Reply  Reply
}

// Serve is the main function of Program.
func (p *Protocol) Serve(args []string) error {
	if len(args) != 2 {
		return errors.New("a node takes a library and a socket")
	}
	// Where Yama is on, a debugger could otherwise not take the stacks of a hang. It must still be this user's.
	_ = unix.Prctl(unix.PR_SET_PTRACER, unix.PR_SET_PTRACER_ANY, 0, 0, 0)
	library, err := capi.Load(args[0])
	if err == nil {
		err = coverage.Arm(args[0])
	}
	if err != nil {
		return err
	}
	loads, err := socket.Listen(LoadSocket(args[1]))
	if err != nil {
		return err
	}
	direct, err := socket.Listen(directSocket(args[1]))
	if err != nil {
		return err
	}
	listener, err := socket.Listen(args[1])
	if err != nil {
		return err
	}
	s := &server{library: library}
	s.closeOnSIGTERM()
	go inside.Serve(loads, s.openLoad)
	answer := func(message []byte) wire.Message {
		req := numbered{protocol: p}
		if err := wire.Decode(message, &req); err != nil {
			return &Reply{Error: err.Error(), NotSent: true}
		}
		return s.do(req.Request)
	}
	failed := make(chan error)
	accept := func(from *net.UnixListener, serve func(*net.UnixConn)) {
		conn, err := from.AcceptUnix()
		for ; err == nil; conn, err = from.AcceptUnix() {
			go serve(conn)
		}
		failed <- err
	}
	go accept(listener, func(conn *net.UnixConn) { wire.Serve(conn, answer) })
	go accept(direct, func(conn *net.UnixConn) {
		scheduleAsBatch()
		_ = wire.ServeDirect(conn, answer) // the harness learns of its end
	})
	return <-failed
}

// scheduleAsBatch is for the node of a search, which alone takes direct calls. Its threads, and those that they
// start, then no longer push the harness off its core at each call.
func scheduleAsBatch() {
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		nice, _ := unix.Getpriority(unix.PRIO_PROCESS, id)
		_ = unix.SchedSetAttr(id, &unix.SchedAttr{Policy: unix.SCHED_BATCH, Nice: int32(20 - nice)}, 0) // it only saves time
	}
}

// closeOnSIGTERM makes the node end as a service would: it closes the database first.
func (s *server) closeOnSIGTERM() {
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGTERM)
	go func() {
		<-asked
		s.mu.Lock()
		s.close()
		os.Exit(0)
	}()
}

func (s *server) do(req Request) *Reply {
	traits := req.Call.Traits()
	if traits.Alone {
		s.mu.Lock()
		defer s.mu.Unlock()
	} else {
		s.mu.RLock()
		defer s.mu.RUnlock()
	}
	job := &Job{server: s, ID: req.ID, At: req.At, Reply: Reply{View: s.currentView(), Moment: s.moment}}
	reply := &job.Reply
	if s.issuesLoad.Load() {
		reply.Writing = s.writing.oldest(nil)
	}
	if traits.Writes {
		defer s.writing.end(s.writing.begin(nil, req.At))
	}
	if traits.Reads {
		s.noteRead()
	}
	began, err := time.Now(), errNotOpen
	if s.DB != nil || traits.whileClosed {
		err = req.Call.Serve(job)
	}
	reply.Inside = int64(time.Since(began))
	if err != nil {
		reply.Error, reply.Conflict, reply.Ended = err.Error(), errors.Is(err, capi.ErrConflict), errors.Is(err, capi.ErrEnded)
		reply.NotSent = reply.Conflict || errors.Is(err, capi.ErrNotSent)
	} else if traits.Settles {
		s.settle()
	}
	return reply
}

// settle waits for the files that a flush or compaction made obsolete to be
// deleted, which happens after the call returns. Otherwise the next step's
// catch-up would sometimes overlap that, and so promise nothing.
func (s *server) settle() {
	limit := settleLimit
	if s.Config.Hurried {
		limit = hurriedSettleLimit
	}
	for began := time.Now(); time.Since(began) < limit; time.Sleep(100*time.Microsecond + time.Since(began)/4) {
		if !s.DB.Working() {
			return
		}
	}
}

// Families returns the named column families or, if there are none, all that are open.
func (j *Job) Families(named []string) []string {
	if len(named) == 0 {
		return j.DB.Families()
	}
	return named
}

// Read lends use a reader for the open column families that are wanted, unless there are none. It names them in the reply.
func (j *Job) Read(how capi.Reading, wanted func(family string) bool, use func(r *capi.Reader, families []string) error) error {
	families := slices.DeleteFunc(j.DB.Families(), func(name string) bool { return !wanted(name) })
	if len(families) == 0 {
		return nil
	}
	j.Reply.Names = families
	return j.DB.Read(how, func(r *capi.Reader) error { return use(r, families) })
}

// Scratch returns a path that belongs to this job, in a folder that exists.
func (j *Job) Scratch() (string, error) {
	return j.Config.ScratchName(j.ID), os.MkdirAll(j.Config.Scratch, 0o777)
}
