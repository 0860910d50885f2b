// Package node is the program that a RocksDB node runs: it holds one database open, and does what
// the harness asks of it over a socket.
//
// The harness sends a Call, which the node serves as a Job and answers with a Reply. Each verb
// brings its own Call. This package has those that open, close and inspect the database.
package node

import (
	"context"
	"fmt"
	"reflect"

	"github.com/stalemate-dev/stalemate/cluster/internal/socket"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
	"github.com/stalemate-dev/stalemate/history"
)

// Call is something that a node can be asked to do. Its exported fields travel, and its Wire method lists them.
type Call interface {
	wire.Message
	Traits() Traits
	// Serve runs in the node's process. Its error goes in the Reply.
	Serve(*Job) error
}

// Traits say how the node and the harness treat a call.
type Traits struct {
	// Alone says that no other call may run beside it.
	Alone bool
	// Reads says that it reads keys.
	Reads bool
	// Writes says that it may change keys, so that an error leaves its outcome unknown.
	Writes bool
	// Settles says that the answer waits for the background work that the call set off.
	Settles bool
	// Task decides what can excuse its failure.
	Task promise.Task

	// whileClosed says that it needs no open database.
	whileClosed bool
}

// Request is a Call, and the operation that makes it.
type Request struct {
	// ID names the snapshot, transaction or file that the call makes. At is the operation's call
	// time. The node never reads its own clock for the history: it only returns these times in a View.
	ID, At int64
	Call   Call
}

// Reply is a node's answer.
type Reply struct {
	promise.View
	Error string
	// NotSent says that the error came before anything was changed.
	NotSent bool
	// Conflict says that the call lost to a transaction or a write, and Ended that
	// its snapshot or transaction is no more.
	Conflict, Ended bool
	// Moment is that of the state that a reader has open.
	Moment promise.Moment
	// Overlapped says that the primary's files changed during a catch-up or open, or
	// between a reader's open and the end of a copy that it made.
	Overlapped bool
	// Inside is the time that the library took, in nanoseconds.
	Inside int64

	Entries []capi.Entry
	Lookups []capi.Lookup
	// Prefix is the one to which the prefix extractor kept a scan.
	Prefix string
	// Names are the families that a read covered, or the files that Tables found.
	Names    []string
	Counters []history.Counter
}

// Wire implements wire.Message.
func (r *Reply) Wire(c *wire.Codec) {
	c.Fields(&r.Opened, &r.CaughtUp, &r.Closed, &r.Writing, &r.Error, &r.NotSent, &r.Conflict, &r.Ended, &r.Overlapped, &r.Inside, &r.Prefix, &r.Names)
	wireMoment(&r.Moment, c)
	wire.List(c, &r.Entries, (*capi.Entry).Wire)
	wire.List(c, &r.Lookups, (*capi.Lookup).Wire)
	wire.List(c, &r.Counters, func(counter *history.Counter, c *wire.Codec) { c.Fields(&counter.Name, &counter.Value) })
}

func wireMoment(m *promise.Moment, c *wire.Codec) { c.Fields(&m.ID, &m.At) }

// Protocol numbers the types of Call, so that the node can tell which one has arrived.
type Protocol struct {
	// Calls has a function that makes each type.
	Calls   []func() Call
	numbers map[reflect.Type]int
}

// NewProtocol returns the protocol with the verbs' calls, and this package's own.
func NewProtocol(verbs []func() Call) *Protocol {
	p := &Protocol{numbers: map[reflect.Type]int{}, Calls: append([]func() Call{
		func() Call { return new(Open) }, func() Call { return new(Close) },
		func() Call { return new(Peek) }, func() Call { return new(Page) },
		func() Call { return new(Tables) }, func() Call { return new(Statistics) },
	}, verbs...)}
	for number, newCall := range p.Calls {
		p.numbers[reflect.TypeOf(newCall())] = number
	}
	return p
}

// numbered is a Request on the wire.
type numbered struct {
	Request
	protocol *Protocol
}

func (n *numbered) Wire(c *wire.Codec) {
	number, known := n.protocol.numbers[reflect.TypeOf(n.Call)]
	if n.Call != nil && !known {
		panic(fmt.Sprintf("%T is not in the table of verbs", n.Call))
	}
	c.Fields(&number, &n.ID, &n.At)
	if n.Call == nil {
		n.Call = n.protocol.Calls[number]()
	}
	n.Call.Wire(c)
}

// Client is the connections to a node.
type Client struct {
	shared *wire.Client
	// direct, unless nil, takes each call that finds it free.
	direct   *wire.Direct
	protocol *Protocol
}

func directSocket(socket string) string { return socket + ".direct" }

// Dial connects to a node's socket. With direct, calls cost less, but the node has one
// processor less for a moment after each, which a benchmark would measure.
func (p *Protocol) Dial(path string, direct bool) (Client, error) {
	conn, err := socket.Dial(path)
	if err != nil {
		return Client{}, err
	}
	c := Client{shared: wire.NewClient(conn), protocol: p}
	if direct {
		if conn, err = socket.Dial(directSocket(path)); err != nil {
			c.Close()
			return Client{}, err
		}
		c.direct = wire.NewDirect(conn)
	}
	return c, nil
}

// Close ends the connections, and with them the calls that wait.
func (c Client) Close() {
	c.shared.Close()
	if c.direct != nil {
		c.direct.Close()
	}
}

// Do is wire.Client.Call for a Request. The library's errors are in the reply, so an error here
// always means that the outcome is unknown.
func (c Client) Do(ctx context.Context, req Request, over func()) (reply Reply, err error) {
	message, made := &numbered{req, c.protocol}, false
	if c.direct != nil {
		made, err = c.direct.TryCall(ctx, message, &reply, over)
	}
	if !made {
		err = c.shared.Call(ctx, message, &reply, over)
	}
	return reply, err
}
