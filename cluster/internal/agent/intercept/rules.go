package intercept

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent/disk"
	"github.com/stalemate-dev/stalemate/internal/tape"
)

// rule is a cluster.CallRule in force. The supervisor's lock guards it.
type rule struct {
	cluster.CallRule
	id       int
	report   cluster.CallReport
	disarmed chan struct{}
	// fired, if someone waits, is closed at the next firing.
	fired chan struct{}
	// savedState is the latest state that it has tried to save, and savedBytes the size of its images.
	savedState, savedBytes int64
}

// maxImage bounds the size of one image of a disk, and maxImages that of all of a rule's.
const maxImage, maxImages = 16 << 20, 256 << 20

var errNoRule = errors.New("the rule is not in force")

// Arm implements cluster.Interceptor.
func (s *Supervisor) Arm(_ context.Context, r cluster.CallRule) (int, error) {
	if missing := r.Calls &^ s.want.Calls; missing != 0 {
		return 0, fmt.Errorf("the node was not started with its %s calls intercepted", missing)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID++
	s.rules = append(s.rules, &rule{CallRule: r, id: s.lastID, disarmed: make(chan struct{})})
	return s.lastID, nil
}

// AwaitFired implements cluster.Interceptor.
func (s *Supervisor) AwaitFired(ctx context.Context, id, times int) (cluster.CallReport, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := s.index(id)
	if i < 0 {
		return cluster.CallReport{}, errNoRule
	}
	r := s.rules[i]
	for r.report.Fired < times && s.index(id) >= 0 && ctx.Err() == nil {
		if r.fired == nil {
			r.fired = make(chan struct{})
		}
		fired := r.fired
		s.mu.Unlock()
		select {
		case <-fired:
		case <-r.disarmed:
		case <-ctx.Done():
		}
		s.mu.Lock()
	}
	return r.snapshot(), context.Cause(ctx)
}

// Disarm implements cluster.Interceptor.
func (s *Supervisor) Disarm(_ context.Context, id int) (cluster.CallReport, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := s.index(id)
	if i < 0 {
		return cluster.CallReport{}, errNoRule
	}
	r := s.rules[i]
	s.rules = slices.Delete(s.rules, i, i+1)
	close(r.disarmed)
	if s.disk != nil {
		s.saveState(r)
		r.report.Durable = s.disk.State()
	}
	return r.snapshot(), nil
}

// saveState gives a rule that saves states the present one, unless it has that already.
func (s *Supervisor) saveState(r *rule) {
	if !r.SavesStates || s.disk == nil || s.blind || r.savedState == s.disk.State() {
		return
	}
	r.savedState = s.disk.State()
	image, size, err := s.disk.Image(s.data, min(maxImage, maxImages-r.savedBytes))
	if err == nil { // without an image, a sweep runs the steps again
		r.savedBytes += size
		r.report.States = append(r.report.States, tape.State{Durable: r.savedState, Image: image})
	}
}

func (s *Supervisor) index(id int) int {
	return slices.IndexFunc(s.rules, func(r *rule) bool { return r.id == id })
}

func (r *rule) snapshot() cluster.CallReport {
	report := r.report
	report.Calls, report.Now = slices.Clip(report.Calls), time.Now()
	return report
}

// fires counts a call if it matches, and reports whether the rule acts on it.
func (r *rule) fires(c *call, model *disk.Model) bool {
	seen := cluster.FileCall{Syscall: c.kind.name, Creates: c.creates()}
	switch {
	case r.Calls&c.kind.sort != 0 && (r.matches(c.file) || r.matches(c.target)):
		seen.Sort, seen.File, seen.Target = c.kind.sort, c.file.name, c.target.name
		if seen.File == "" { // it comes from outside the data folder
			seen.File, seen.Target = seen.Target, ""
		}
	case r.Calls&reads != 0 && r.matches(c.source):
		seen.Sort, seen.File = reads, c.source.name
	default:
		return false
	}
	if r.report.Matched++; r.report.Matched <= r.Skip || r.Times > 0 && r.report.Fired == r.Times {
		return false
	}
	if r.report.Fired++; r.report.Fired == 1 || r.Action == cluster.TraceCall && r.report.Fired <= cluster.MaxTraced {
		if seen.At = time.Now(); model != nil {
			seen.Durable = model.State()
		}
		r.report.Calls = append(r.report.Calls, seen)
	}
	if r.fired != nil {
		close(r.fired)
		r.fired = nil
	}
	return true
}

func (r *rule) matches(f dataFile) bool {
	pattern, atAnyDepth := strings.CutPrefix(r.Pattern, "**/")
	for name, more := f.name, f.name != ""; more; _, name, more = strings.Cut(name, "/") {
		if ok, _ := path.Match(pattern, name); ok || !atAnyDepth {
			return ok
		}
	}
	return false
}
