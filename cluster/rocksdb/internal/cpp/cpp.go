// Package cpp writes the steps of a run as a C++ program that uses only RocksDB's public API.
// It makes the calls that package capi makes for a node, but with every node in one process.
package cpp

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/history"
)

// maxLines is the longest that main may be.
const maxLines = 2000

// Step is a step of a transcript, with what its node was asked. A fault has no Order.
type Step struct {
	cluster.TakenStep
	Order node.Request
}

func (s Step) tested() bool { return s.Must != "" || s.Within > 0 || s.Reads != nil }

// writer follows the nodes' state through the steps, and collects the lines of main.
type writer struct {
	// fails says that the last step shows a bug.
	fails bool
	// step is the one being written, and db its node.
	step Step
	db   *database
	// databases are in the order of their first open. The primary comes first.
	databases []*database
	// onDisk has the primary's column families.
	onDisk []string
	// optionSets are those that have a function of their own.
	optionSets []capi.Options
	// snapshots and transactions name those that the primary has now.
	snapshots, transactions []string
	// backups says of each copy, by name, whether it is one.
	backups map[string]bool
	// armed has the ids of the faults that fail calls, each with its node.
	armed map[int64]*database
	variant
	body []string
}

// Write returns the program. fails says that the last step shows a bug.
func Write(heading []string, steps []Step, fails bool) (string, error) {
	w := &writer{fails: fails, backups: map[string]bool{}, armed: map[int64]*database{}, variant: variant{Fails: map[string]bool{}}}
	w.findDatabases(steps)
	for _, s := range steps {
		if err := w.take(s); err != nil {
			return "", err
		}
	}
	w.healAll()
	body := fold(fold(w.body, "i"), "j")
	if len(body) > maxLines {
		return "", fmt.Errorf("it would take %d lines, and the limit is %d", len(body), maxLines)
	}
	body = slices.Concat([]string{"fs::create_directory(dir);", "fs::current_path(dir);"}, w.declarations(), body, []string{`Exit(0, "no bug");`})
	heading = append(slices.Clip(heading), "To run it: g++ -std=c++20 -fno-rtti bug.cc -lrocksdb && ./a.out")
	return source(heading, w.definitions(), body, w.variant)
}

func (w *writer) add(format string, args ...any) {
	w.body = append(w.body, fmt.Sprintf(format, args...))
}

// block gives the lines that inside adds a scope of their own.
func (w *writer) block(inside func()) {
	w.add("{")
	inside()
	w.add("}")
}

func (w *writer) take(s Step) error {
	w.step, w.db = s, w.database(s.Node)
	if s.Sleep > 0 {
		w.add("usleep(%d);", s.Sleep.Microseconds())
	}
	if s.Within > 0 {
		w.add("ExpectReturn(%.0f);", math.Ceil(s.Within.Seconds()))
		defer w.add("sleep(1);  // a background thread may be the one to crash")
	}
	opens := s.Order.Action == node.Open
	switch outcome := s.Line.Outcome; {
	case s.Fault:
		return w.fault()
	case outcome == history.Refused && !s.tested():
	case outcome == history.Unknown && s.Line.Error == "timed out" && !s.tested():
		return fmt.Errorf("a %s timed out, and may have gone on beside later steps", s.Kind)
	case opens:
		w.open()
	case w.db.families != nil:
		return w.call()
	case s.tested():
		return errors.New("the step that fails is on a node that is not open")
	}
	return nil
}

// status adds a call that returns a Status, and does with that what the step's history asks.
func (w *writer) status(format string, args ...any) {
	call := fmt.Sprintf(format, args...)
	switch s := w.step; {
	case s.Must == history.OK:
		w.add("ExpectNoError(Outcome(%s));  %s", call, comment("expected ok, but got "+s.Line.Error))
	case s.Must != "":
		w.add(`Expect(Outcome(%s), {"error"});  // expected an error, but it succeeded`, call)
	case s.Line.Outcome != history.OK || s.Within > 0:
		w.add("Print(Outcome(%s));  %s", call, comment("it gave "+string(s.Line.Outcome)+" "+s.Line.Error))
	case s.Line.Expect == history.Any && w.fails:
		w.add("MayFail(%s);", call)
	default:
		w.add("Check(%s);", call)
	}
}

// before is status for a call that leads up to the step's last, and so need not fail with it.
func (w *writer) before(format string, args ...any) {
	defer func(must history.Outcome) { w.step.Must = must }(w.step.Must)
	if w.step.Must != history.OK {
		w.step.Must = ""
	}
	w.status(format, args...)
}

// value writes a value of the step, padded as it was.
func (w *writer) value(number string) string {
	s := w.step
	if s.Size <= len(number) {
		return quote(number)
	}
	w.Padded = true
	filler := fmt.Sprintf(", %.0f, %t", 100*s.Params.Float("compressibility", 0), s.Params.Bool("random", false))
	return fmt.Sprintf("Value(%s, %d%s)", number, s.Size, strings.TrimSuffix(strings.TrimSuffix(filler, ", false"), ", 0"))
}
