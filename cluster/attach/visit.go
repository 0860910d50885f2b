package attach

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/internal/words"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

const (
	// mostPatience leaves a run that closes the time to remove its keys after it has waited.
	mostPatience = 30 * time.Second
	// mostNamed is how many keys a message lists.
	mostNamed = 5
)

// visit is the cluster.Visit of one run. Every operation passes through it.
type visit struct {
	*sandbox
	progress cluster.Progress

	mu sync.Mutex
	// unanswered has the keys of writes whose outcome is unknown, and which may therefore land at any time.
	unanswered map[string]bool
	// ours has each key and value of the run's own in which a secret happens to occur, as a password
	// such as 123 does. To hide it there would make a sound read look wrong.
	ours map[string]bool
}

func newVisit(s *sandbox, progress cluster.Progress) *visit {
	return &visit{sandbox: s, progress: progress, unanswered: map[string]bool{}, ours: map[string]bool{}}
}

// Do implements cluster.Visit.
func (v *visit) Do(ctx context.Context, req cluster.Request, do func(context.Context, cluster.Request) cluster.Reply) cluster.Reply {
	if err := v.Failure(ctx); err != nil { // further tries could lock the account
		return cluster.Reply{Outcome: history.Fail, Error: err.Error(), Excused: true}
	}
	written := writtenBy(req.Op)
	for _, item := range written {
		if err := v.changes.note(entry{Written: &item.Key}); err != nil {
			v.Abandon(err)
			return cluster.Reply{Outcome: history.Fail, Error: err.Error(), Excused: true}
		}
		v.own(item.Key)
		v.own(*item.Value)
	}
	reply := do(ctx, req)
	if reply.Outcome == history.Unknown {
		v.mu.Lock()
		for _, item := range written {
			v.unanswered[item.Key] = true
		}
		v.mu.Unlock()
	}
	return v.withoutSecrets(reply)
}

// writtenBy lists the keys that an operation may give a value.
func writtenBy(op history.Op) []history.Item {
	items := append([]history.Item{{Key: op.Key, Value: op.Value}}, slices.Concat(op.Items, op.Appended())...)
	return slices.DeleteFunc(items, func(item history.Item) bool { return item.Value == nil })
}

func (v *visit) own(text string) {
	if v.secrets.Hide(text) != text {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.ours[text] = true
	}
}

func (v *visit) withoutSecrets(reply cluster.Reply) cluster.Reply {
	hide := func(text *string) *string {
		if text == nil {
			return nil
		}
		hidden := v.secrets.Hide(*text)
		v.mu.Lock()
		defer v.mu.Unlock()
		if hidden == *text || v.ours[*text] {
			return text
		}
		return &hidden
	}
	hideAll := func(members []string) {
		for i := range members {
			members[i] = *hide(&members[i])
		}
	}
	reply.Error, reply.Violation, reply.Value = v.secrets.Hide(reply.Error), v.secrets.Hide(reply.Violation), hide(reply.Value)
	hideAll(reply.Members)
	for _, step := range reply.Steps {
		hideAll(step.Members)
	}
	for i, item := range reply.Items {
		reply.Items[i].Key, reply.Items[i].Value = *hide(&item.Key), hide(item.Value)
	}
	return reply
}

// Leave implements cluster.Visit.
func (v *visit) Leave(ctx context.Context, patience time.Duration, remove cluster.KeyRemover) error {
	_ = v.restore(ctx) // the sandbox tries again, and reports it
	keys, lastLanding := v.changes.written(), time.Now().Add(min(patience, mostPatience))
	v.mu.Lock()
	unanswered := slices.Sorted(maps.Keys(v.unanswered))
	v.mu.Unlock()
	doubtful := unanswered
	if v.changes.killedInFlight {
		doubtful = keys
	}
	left, cause := remove(ctx, keys)
	if again := union(left, doubtful); len(again) > 0 && v.Failure(ctx) == nil {
		v.progress.Status("waiting for writes that may still land")
		_ = pace.Sleep(ctx, time.Until(lastLanding)) // remove then fails at once, and says why
		left, cause = remove(ctx, again)
	}
	return errors.Join(v.changes.note(entry{Left: new(union(left, unanswered))}), v.leftBehind(left, cause, unanswered))
}

func union(a, b []string) []string {
	return append([]string{}, slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))...)
}

// leftBehind names the keys that may remain, if there are any.
func (v *visit) leftBehind(left []string, cause error, unanswered []string) error {
	name := func(keys []string) string {
		list := strings.Join(keys[:min(len(keys), mostNamed)], ", ")
		if len(keys) > mostNamed {
			list += ", ..."
		}
		return fmt.Sprintf("%s with the prefix %s (%s)", words.Count(len(keys), "key"), v.changes.origin.Prefix, list)
	}
	var parts []string
	if len(left) > 0 {
		parts = append(parts, fmt.Sprintf("%s could not be removed: %s", name(left), v.secrets.Hide(fmt.Sprint(cause))))
	}
	if len(unanswered) > 0 {
		parts = append(parts, name(unanswered)+" may remain, if a write that got no answer lands later still")
	}
	if parts == nil {
		return nil
	}
	return fmt.Errorf("%s; %s clean --attach %s tries again", strings.Join(parts, "; "), buildinfo.Program, v.source.Name)
}
