package declared

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/pace"
	"github.com/stalemate-dev/stalemate/internal/tree"
)

// awkward ends each key and value of an examination. It breaks a client that does not escape them.
const awkward = ` '"&=%+é`

// examination tries each part of a system file once, on a cluster with no faults.
type examination struct {
	*running
	ctx   context.Context
	found []cluster.Diagnosis
	// written counts the keys and values that have been used.
	written int
}

// Examine implements cluster.Driven.
func (r *running) Examine(ctx context.Context) []cluster.Diagnosis {
	e := &examination{running: r, ctx: ctx}
	for _, role := range r.roles() {
		m := r.withRole(role.Name)[0]
		e.note(role.Name+" ready", role.At, fmt.Sprintf("%d serving, the first at %s", r.counts[role.Name], m.Address("")), nil)
		if role.Leader != nil {
			leader, err := r.find(ctx, role.Name, true)
			e.note(role.Name+" leader", role.At, leader, err)
		}
	}
	for _, v := range r.file.Client.Verbs {
		for _, role := range r.roles() {
			if role.Takes(v.Name) && r.Trusted().Err() == nil {
				detail, err := e.tryVerb(history.Kind(v.Name), e.usual(role))
				e.note(role.Name+" "+v.Name, v.At, detail, cmp.Or(context.Cause(r.Trusted()), err))
			}
		}
	}
	if !slices.ContainsFunc(e.found, func(d cluster.Diagnosis) bool { return !d.OK }) {
		e.tryDataFolder()
		e.tryFollower()
		e.tryOwnFaults()
		for _, role := range r.roles() {
			e.note(role.Name+" restart", role.At, "comes back after a kill", e.tryRestart(e.usual(role)))
			e.tryMembership(role)
		}
	}
	if r.file.Client.Driver != nil && r.Trusted().Err() == nil {
		e.note("driver", r.file.Client.At, "answered each request once", r.SettleDrivers(ctx))
	}
	return e.found
}

func (e *examination) note(subject string, at tree.Pos, detail string, err error) {
	if _, located := errors.AsType[*tree.Error](err); located {
		detail = err.Error()
	} else if err != nil {
		detail = at.Wrap(err).Error()
	}
	e.found = append(e.found, cluster.Diagnosis{Subject: subject, OK: err == nil, Detail: strings.Join(strings.Fields(detail), " ")})
}

// usual is a role's leader if it has one, since the others may refuse operations.
func (e *examination) usual(role *spec.Role) *member {
	if role == e.file.Led() { // an election may be under way
		if leader, err := e.find(e.ctx, role.Name, true); err == nil {
			return e.member(leader)
		}
	} else if role.Leader != nil {
		if leaders, _, _ := e.poll(e.ctx, role.Name, e.file.Timeout); leaders != nil {
			return e.member(leaders[0])
		}
	}
	return e.withRole(role.Name)[0]
}

// taker is m if it takes the verb, or else any node that does, or nil.
func (e *examination) taker(verb history.Kind, m *member) *member {
	for _, role := range append(spec.Ordered[*spec.Role]{m.Role}, e.roles()...) {
		if e.takes(role, verb) {
			return e.usual(role)
		}
	}
	return nil
}

func (e *examination) fresh() string {
	e.written++
	return strconv.Itoa(e.written) + awkward
}

// send fails unless the operation has the outcome.
func (e *examination) send(m *member, op history.Op, want history.Outcome) (cluster.Reply, error) {
	ctx, cancel := e.within(e.ctx, e.file.Timeout)
	defer cancel()
	op.Node = m.Name
	reply := e.client.Do(ctx, m.Target, cluster.Request{Op: op})
	if reply.Violation != "" {
		return reply, fmt.Errorf("%s on %s broke an invariant: %s", op.Kind, m.Name, reply.Violation)
	}
	if reply.Outcome != want {
		for _, item := range op.Items {
			op.Key = item.Key
		}
		return reply, fmt.Errorf("%s %q on %s ended as %s, not %s: %s", op.Kind, op.Key, m.Name, reply.Outcome, want, cmp.Or(reply.Error, "no error"))
	}
	return reply, nil
}

// seed writes a new key, with whichever verb the system has. The key is empty if it has none.
func (e *examination) seed(near *member) (key string, value *string, err error) {
	key, value = "k"+e.fresh(), new(e.fresh())
	for _, kind := range []history.Kind{history.Put, history.Create, history.Batch} {
		if m := e.taker(kind, near); m != nil {
			_, err = e.send(m, writeOf(kind, key, value), history.OK)
			return key, value, err
		}
	}
	return "", nil, nil
}

func writeOf(kind history.Kind, key string, value *string) history.Op {
	if kind == history.Batch {
		return history.Op{Kind: kind, Items: []history.Item{{Key: key, Value: value}}}
	}
	return history.Op{Kind: kind, Key: key, Value: value}
}

// expect reads a key back, if the system can. A node that may be stale gets the time of one operation to show it.
func (e *examination) expect(read history.Kind, near *member, key string, want *string) error {
	m := e.taker(read, near)
	if m == nil {
		return nil
	}
	_, stale := e.promises.MayBeStale[m.Role.Name]
	for began := time.Now(); ; {
		got, err := e.read(read, m, key)
		if err != nil || describe(got) == describe(want) {
			return err
		}
		if !stale || time.Since(began) > e.file.Timeout || pace.Sleep(e.ctx, electionGap) != nil {
			return fmt.Errorf("%s %q on %s returned %s, not %s", read, key, m.Name, describe(got), describe(want))
		}
	}
}

func (e *examination) read(kind history.Kind, m *member, key string) (*string, error) {
	if e.takes(m.Role, history.CatchUp) {
		_, _ = e.send(m, history.Op{Kind: history.CatchUp}, history.OK) // it has a line of its own
	}
	op := history.Op{Kind: kind, Key: key}
	if kind == history.Scan {
		op = history.Op{Kind: kind, Prefix: key}
	}
	reply, err := e.send(m, op, history.OK)
	switch {
	case len(reply.Items) > 1 || len(reply.Items) == 1 && reply.Items[0].Key != key:
		return nil, fmt.Errorf("scan %q on %s returned other keys than the one with that prefix", key, m.Name)
	case len(reply.Items) == 1:
		return reply.Items[0].Value, err
	case len(reply.Members) == 1:
		return &reply.Members[0], err
	}
	return reply.Value, err
}

func describe(value *string) string {
	if value == nil {
		return "nothing"
	}
	return fmt.Sprintf("%.100q", *value)
}

func (e *examination) tryVerb(kind history.Kind, m *member) (detail string, err error) {
	key, value := "k"+e.fresh(), new(e.fresh())
	var held *string
	if slices.Contains([]history.Kind{history.Get, history.Scan, history.Delete, history.CAS}, kind) {
		if key, held, err = e.seed(m); err != nil || key == "" {
			return "", errors.New("not tried, since no key could be written")
		}
	}
	send := func(op history.Op, want history.Outcome) error { _, err := e.send(m, op, want); return err }
	op := writeOf(kind, key, value)
	switch kind {
	case history.Get, history.Scan:
		return "tells a written key from an absent one", cmp.Or(e.expect(kind, m, key, held), e.expect(kind, m, "k"+e.fresh(), nil))
	case history.Put:
		return "writes and overwrites", cmp.Or(send(writeOf(kind, key, new(e.fresh())), history.OK), send(op, history.OK), e.expect(history.Get, m, key, value))
	case history.Batch, history.Append:
		return "writes", cmp.Or(send(op, history.OK), e.expect(history.Get, m, key, value))
	case history.Delete:
		op.Value = nil
		return "removes a key, and accepts an absent one", cmp.Or(send(op, history.OK), e.expect(history.Get, m, key, nil), send(op, history.OK))
	case history.Create:
		again := writeOf(kind, key, new(e.fresh()))
		return "writes an absent key, and no other", cmp.Or(send(op, history.OK), send(again, history.Fail), e.expect(history.Get, m, key, value))
	case history.CAS:
		late, onAbsent := writeOf(kind, key, new(e.fresh())), writeOf(kind, "k"+e.fresh(), value)
		op.From, late.From = held, held
		return "swaps from the right value, and from no other",
			cmp.Or(send(op, history.OK), send(late, history.Fail), e.expect(history.Get, m, key, value), send(onAbsent, history.OK))
	case history.Txn:
		if e.isCommon(kind) {
			return "appends in order, and reads its own appends", e.tryTxn(m, key)
		}
	}
	return "succeeds", send(e.sample(kind), history.OK)
}

// sample is an operation of a kind on a new key, or with the first example of each argument.
func (e *examination) sample(kind history.Kind) history.Op {
	op := history.Op{Kind: kind}
	switch commonVerbs[kind].Operands {
	case cluster.KeyValue, cluster.Items:
		return writeOf(kind, "k"+e.fresh(), new(e.fresh()))
	case cluster.Key:
		op.Key = "k" + e.fresh()
	case cluster.Steps:
		op.Steps = []history.Step{{Kind: history.Append, Key: "k" + e.fresh(), Value: new(e.fresh())}}
	default:
	}
	for _, arg := range e.file.Client.Verbs.Find(string(kind)).Args {
		op.Args = append(op.Args, arg.Examples[0])
	}
	return op
}

func (e *examination) tryTxn(m *member, key string) error {
	var want []string
	for range 2 {
		get, add := history.Step{Kind: history.Get, Key: key}, history.Step{Kind: history.Append, Key: key, Value: new(e.fresh())}
		reply, err := e.send(m, history.Op{Kind: history.Txn, Steps: []history.Step{get, add, get}}, history.OK)
		if err != nil {
			return err
		}
		want = append(want, *add.Value)
		if before, after := reply.Steps[0].Members, reply.Steps[2].Members; !slices.Equal(before, want[:len(want)-1]) || !slices.Equal(after, want) {
			return fmt.Errorf("a txn on %s read %q as %.100q, appended to it, and read %.100q; that should be %q", m.Name, key, before, after, want)
		}
	}
	return nil
}

// tryDataFolder catches data that is kept elsewhere, where a power cut would take none of it and so prove nothing.
func (e *examination) tryDataFolder() {
	var err error
	if e.promises.SurvivePowerCut == spec.Never {
		return
	} else if !slices.ContainsFunc(e.members, func(m *member) bool { return !m.hasNoData(e.ctx) }) {
		err = errors.New(`no node has written a file in {data}, which is all that faults touch; store data there, or promise "survive-power-cut: none"`)
	}
	e.note("data folder", e.file.At, "holds files", err)
}

func (e *examination) tryRestart(m *member) error {
	key, value, err := e.seed(m)
	process := m.node.Process()
	if err = cmp.Or(err, m.node.Signal(e.ctx, syscall.SIGKILL)); err != nil {
		return err
	}
	<-process.Done
	if err := e.Restart(e.ctx, m.Name); err != nil {
		return err
	}
	if reply := e.Recover(e.ctx, cluster.Request{Op: history.Op{Node: m.Name}}); reply.Outcome != history.OK {
		return errors.New(reply.Error)
	}
	if key == "" || e.promises.SurviveKill != 0 {
		return nil
	}
	if err := e.expect(history.Get, m, key, value); err != nil {
		return fmt.Errorf(`after a kill, %w; that is a bug, unless the file should weaken "survive-kill:"`, err)
	}
	return nil
}
