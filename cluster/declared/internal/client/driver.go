package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/cluster/internal/keeper"
	"github.com/stalemate-dev/stalemate/history"
)

const (
	// patience is how long a driver may owe the reply to an operation that has timed
	// out, counting only time with no fault in force.
	patience = 5 * time.Second
	// longSilence is how long a step must have waited for its time-out to count as a hang.
	longSilence = time.Second
	// farewell is how long a driver has to end once its input has.
	farewell      = 200 * time.Millisecond
	maxBlankLines = 100
	// untimed stands for the time-out of an operation that has none.
	untimed = time.Hour
)

var errHangs = errors.New(`left a request unanswered. It must answer each one, with the outcome "unknown" if the node is silent for "timeout_ms"`)

// driver is one process of the user's driver.
type driver struct {
	*drivers
	node string
	log  string
	// requests go to the driver's input, until closing is closed. ended is closed once its output has been read.
	requests       chan []byte
	closing, ended chan struct{}
	// close ends the driver in good order, and kill ends it at once, with all that it started.
	close, kill func()
	lastID      atomic.Int64

	mu        sync.Mutex
	pending   map[int64]*call
	lastReply string
}

// call is a request that has had no reply.
type call struct {
	op    history.Op
	reply chan cluster.Reply
	// probe says that the reply's value is wanted, whatever the operation.
	probe bool
	// abandoned is the running time at which the operation gave up, or 0.
	abandoned int64
}

func startDriver(all *drivers, t Target, c spec.Client) (*driver, error) {
	d := &driver{
		drivers: all, node: t.Name, log: filepath.Join(all.watch.Logs, t.Name+".driver.log"), pending: map[int64]*call{},
		requests: make(chan []byte), closing: make(chan struct{}), ended: make(chan struct{}),
	}
	log, err := os.OpenFile(d.log, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return nil, err
	}
	words := c.Driver.Fill(t.Values.Get)
	cmd := exec.Command(words[0], words[1:]...)
	output, sink := io.Pipe()
	cmd.Dir, cmd.Env, cmd.WaitDelay = t.Values["here"], append(os.Environ(), c.Env.Environment(t.Values)...), farewell
	errorOutput := &errorLog{driver: d, file: log, room: maxReply}
	cmd.Stdout, cmd.Stderr = sink, errorOutput
	input, err := cmd.StdinPipe()
	var exited <-chan error
	if err == nil {
		exited, d.kill, err = keeper.Start(cmd)
	}
	if err != nil {
		return nil, errors.Join(err, log.Close())
	}
	d.close = sync.OnceFunc(d.end)
	go func() {
		status := <-exited
		errorOutput.close()
		sink.CloseWithError(exitError{status})
	}()
	go d.write(input)
	go d.read(output)
	go d.watchForHangs()
	return d, nil
}

// exitError ends the driver's output.
type exitError struct{ status error }

func (e exitError) Error() string {
	if e.status == nil {
		return "ended before its input did"
	}
	return "ended with " + e.status.Error()
}

func (d *driver) write(input io.WriteCloser) {
	defer input.Close()
	for {
		select {
		case line := <-d.requests:
			_, _ = input.Write(line) // a driver that stops reading has ended or hangs, and is blamed for that
		case <-d.closing:
			return
		}
	}
}

func (d *driver) read(output *io.PipeReader) {
	defer close(d.ended)
	defer output.Close()
	lines, blank := bufio.NewScanner(output), 0
	lines.Buffer(nil, maxReply)
	lines.Split(splitLongLines())
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		blank++
		if len(line) == 0 && blank <= maxBlankLines {
			continue
		}
		if err := d.take(line); err != nil {
			d.blame(fmt.Errorf("printed %q, which %w", quote(d.site, string(line)), err))
			return
		}
		blank = 0
	}
	select {
	case <-d.closing:
		if _, exited := errors.AsType[exitError](lines.Err()); exited {
			return
		}
	default:
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		d.blame(fmt.Errorf("%w in one line", errFlood))
	}
	d.blame(lines.Err())
}

// splitLongLines is bufio.ScanLines, but does not search the whole of a long line again after each read.
func splitLongLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

// take hands a line to the operation that it answers.
func (d *driver) take(line []byte) error {
	parsed, err := parseDriverReply(line)
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	c, id := d.pending[*parsed.ID], *parsed.ID
	if c == nil && id > 0 && id <= d.lastID.Load() {
		return errors.New("answers a request a second time")
	} else if c == nil {
		return errors.New("answers no request")
	}
	reply, err := parsed.answer(c.op)
	if c.probe {
		reply.Value = new(string(parsed.Value))
		_ = json.Unmarshal(parsed.Value, reply.Value) // anything but a string stays JSON
	}
	if err == nil {
		delete(d.pending, id)
		d.lastReply = string(line)
		c.reply <- reply
	}
	return err
}

func (d *driver) do(ctx context.Context, address string, req cluster.Request) cluster.Reply {
	return d.send(ctx, address, req, false)
}

func (d *driver) send(ctx context.Context, address string, req cluster.Request, probe bool) cluster.Reply {
	left := untimed
	if deadline, ok := ctx.Deadline(); ok {
		left = time.Until(deadline)
	}
	id, c := d.lastID.Add(1), &call{op: req.Op, reply: make(chan cluster.Reply, 1), probe: probe}
	line, _ := json.Marshal(newDriverRequest(id, address, req.Op, left))
	began, _ := d.watch.Recorder.Running()
	d.update(func() { d.pending[id] = c })
	for requests := d.requests; ; {
		select {
		case requests <- append(line, '\n'):
			requests = nil
		case reply := <-c.reply:
			return reply
		case <-d.trusted.Done():
			return cluster.Reply{Outcome: history.Unknown, Error: "a driver has failed"}
		case <-ctx.Done():
			now, _ := d.watch.Recorder.Running()
			d.update(func() {
				c.abandoned = now
				if requests != nil {
					delete(d.pending, id)
				}
			})
			// With no fault, the silence may be the driver's, so the node must not be blamed for it.
			// Load and probes are spared, since they go on at once after a fault, and have no expectations.
			calm := d.watch.LastDisturbed() < began
			if calm && req.Due == nil && !probe && time.Duration(now-began) >= longSilence*9/10 && errors.Is(ctx.Err(), context.DeadlineExceeded) {
				d.blame(errHangs)
			}
			return cluster.Reply{Outcome: history.Unknown, Error: context.Cause(ctx).Error(), Excused: true}
		}
	}
}

func (d *driver) update(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
}

func (d *driver) waiting() (some bool) {
	d.update(func() { some = len(d.pending) > 0 })
	return some
}

func (d *driver) watchForHangs() {
	tick := time.NewTicker(patience / 10)
	defer tick.Stop()
	for {
		select {
		case <-d.closing:
			return
		case <-tick.C:
		}
		now, _ := d.watch.Recorder.Running()
		hangs, disturbed := false, d.watch.LastDisturbed()
		d.update(func() {
			for _, c := range d.pending {
				hangs = hangs || c.abandoned != 0 && time.Duration(now-max(c.abandoned, disturbed)) > patience
			}
		})
		if hangs {
			d.blame(errHangs)
		}
	}
}

// blame ends the trust in all drivers. Only the first reason is kept.
func (d *driver) blame(what error) {
	if d.trusted.Err() != nil {
		return
	}
	reason := fmt.Sprintf("the driver for %s %v", d.node, what)
	d.update(func() {
		if d.lastReply != "" {
			reason += ". Its last good reply: " + quote(d.site, d.lastReply)
		}
	})
	if lines := LastLines(d.log, 0); lines != "" {
		reason += ". Its standard error ends: " + lines
	}
	d.distrust(errors.New(d.site.Redact(reason)))
}

// end closes the driver's input, reads what it still prints, and kills what is left of it.
func (d *driver) end() {
	close(d.closing)
	select {
	case <-d.ended:
	case <-time.After(farewell):
	}
	d.kill()
	<-d.ended
}
