package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/rpc"
	"time"
)

// callGrace is how long a call is still awaited after its context has ended. Calls
// are short, and the harness should learn of any that took effect.
const callGrace = 5 * time.Second

// none is the argument or result of a call that has none.
type none struct{}

// call is one typed call of the protocol, which is net/rpc. Calls run concurrently.
type call[Args, Result any] struct{ name string }

// calls registers each call with an agent's server.
var calls []func(*rpc.Server, *agent)

// newCall adds a method of the agent to the protocol. Args and Result cross as gob.
func newCall[Args, Result any](name string, method func(*agent, Args) (Result, error)) call[Args, Result] {
	calls = append(calls, func(server *rpc.Server, a *agent) {
		if err := server.RegisterName(name, handler[Args, Result]{a, method}); err != nil {
			panic(err) // two calls have one name
		}
	})
	return call[Args, Result]{name}
}

// Message carries an argument or a result. It is exported because net/rpc requires that.
type Message[T any] struct {
	Value T
	Error *remoteError
}

// remoteError keeps an error's text, and the kinds that callers test for.
type remoteError struct {
	Text            string
	NotExist, Exist bool
}

func (e *remoteError) Error() string { return e.Text }

func (e *remoteError) Is(kind error) bool {
	return e.NotExist && kind == fs.ErrNotExist || e.Exist && kind == fs.ErrExist
}

type handler[Args, Result any] struct {
	agent  *agent
	method func(*agent, Args) (Result, error)
}

// Handle is what net/rpc calls.
func (h handler[Args, Result]) Handle(request Message[Args], reply *Message[Result]) error {
	var err error
	if reply.Value, err = h.method(h.agent, request.Value); err != nil {
		reply.Error = &remoteError{err.Error(), errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrExist)}
	}
	return nil
}

// on makes the call to a node's agent.
func (c call[Args, Result]) on(ctx context.Context, n *Node, args Args) (nothing Result, err error) {
	var reply Message[Result]
	done := make(chan error, 1)
	go func() { done <- n.client.Call(c.name+".Handle", Message[Args]{Value: args}, &reply) }()
	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(callGrace):
			return nothing, context.Cause(ctx)
		}
	}
	if err != nil {
		return nothing, fmt.Errorf("its agent does not answer: %w", err)
	}
	if reply.Error != nil {
		return nothing, reply.Error
	}
	return reply.Value, nil
}

// do is on, for a caller that needs no result.
func (c call[Args, Result]) do(ctx context.Context, n *Node, args Args) error {
	_, err := c.on(ctx, n, args)
	return err
}
