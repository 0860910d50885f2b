package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/cluster/internal/child"
	"github.com/stalemate-dev/stalemate/history"
)

// ErrNo is wrapped by the error of a probe that was answered, but not as its condition asks.
var ErrNo = errors.New("it answered")

// Ask returns nil if the node answers a probe with yes.
func (c *Client) Ask(ctx context.Context, t Target, p *spec.Probe) (err error) {
	var got response
	switch {
	case p.Command != nil:
		got.text, err = c.Run(ctx, t, p.Command)
		if _, exited := errors.AsType[*exec.ExitError](err); exited && ctx.Err() == nil {
			return fmt.Errorf("%w with %w", ErrNo, err)
		} else if err != nil {
			return err
		}
	case p.Driver != "":
		reply := c.drivers.of(t).send(ctx, t.Address(p.Port), cluster.Request{Op: history.Op{Node: t.Name, Kind: history.Kind(p.Driver)}}, true)
		if reply.Outcome != history.OK {
			return errors.New(quoteEnd(c.site, reply.Error))
		}
		got.text = *reply.Value
	case p.Asks():
		got, err = c.send(ctx, t, p.Request, operands{node: t.Values})
	default:
		var conn net.Conn
		if conn, err = c.site.Dial(ctx, "tcp", t.Address(p.Port)); err == nil {
			conn.Close()
		}
	}
	if err != nil { // a reply that is not HTTP or Redis is quoted in it
		return errors.New(quote(c.site, err.Error()))
	}
	if _, yes := got.meets(p.Condition, true); !yes {
		return fmt.Errorf("%w %q", ErrNo, quote(c.site, got.String()))
	}
	return nil
}

// Run is Output for a command of the file's, with a node's placeholders and the client's variables.
func (c *Client) Run(ctx context.Context, t Target, command spec.Command) (string, error) {
	return output(ctx, c.site, t.Values["here"], command.Fill(t.Values.Get), c.file.Client.Env.Environment(t.Values))
}

// Output runs a short command on this machine, and returns what it printed. If it
// printed only on its standard error, as "java -version" does, that is returned.
func Output(ctx context.Context, dir string, words, env []string) (string, error) {
	return output(ctx, thisMachine, dir, words, env)
}

func output(ctx context.Context, site *cluster.Site, dir string, words, env []string) (string, error) {
	cmd := child.Command(ctx, words[0], words[1:]...)
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &limitedWriter{&stdout, maxReply}, &limitedWriter{&stderr, maxReply}
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	if err := child.Run(cmd); err != nil {
		return "", fmt.Errorf("%w: %s", err, quoteEnd(site, cmp.Or(stderr.String(), stdout.String())))
	}
	return cmp.Or(stdout.String(), stderr.String()), nil
}

// Shorten keeps the end of an error that has a program's output, on one line.
func Shorten(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(quoteEnd(thisMachine, err.Error()))
}

var errFlood = fmt.Errorf("printed more than %d MiB", maxReply>>20)

// limitedWriter fails once it has no room left.
type limitedWriter struct {
	to   io.Writer
	room int
}

func (w *limitedWriter) Write(data []byte) (int, error) {
	w.room -= len(data)
	if w.room < 0 {
		return 0, errFlood
	}
	return w.to.Write(data)
}
