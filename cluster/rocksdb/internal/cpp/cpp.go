// Package cpp writes the steps of a run as a C++ program that uses only RocksDB's public API.
// It makes the calls that package capi makes for a node, but with every node in one process.
//
// A Writer takes the steps in order. It writes faults itself, and lends itself to the verb of each operation.
package cpp

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/history"
)

// maxLines is the longest that main may be.
const maxLines = 2000

func tested(s cluster.TakenStep) bool { return s.Must != "" || s.Within > 0 || s.Reads != nil }

// Writer follows the nodes' state through the steps, and collects the lines of main.
type Writer struct {
	// ShowsBug says that the last step shows a bug.
	ShowsBug bool
	// Step is the one being written, and DB its node.
	Step cluster.TakenStep
	DB   *Database
	// Snapshots and Transactions name those that the primary has now.
	Snapshots, Transactions []string
	// HasIterators says that a step has made an iterator for later ones.
	HasIterators bool
	// Backups has each copy by its name, and is true for a backup and false for a checkpoint.
	Backups map[string]bool

	// databases are in the order of their first open. The primary comes first.
	databases []*Database
	// onDisk has the primary's column families.
	onDisk []string
	// optionSets are those that have a function of their own.
	optionSets []capi.Options
	// armed has the ids of the faults that fail calls, each with its node.
	armed map[int64]*Database
	variant
	includes, body []string
}

// Write returns the program. operation writes one step that is not a fault.
func Write(t cluster.Transcript, nodes []Node, operation func(*Writer) error) (string, error) {
	w := &Writer{ShowsBug: t.Fails, Backups: map[string]bool{}, armed: map[int64]*Database{}, variant: variant{Fails: map[string]bool{}}}
	w.findDatabases(nodes, t.Steps)
	for _, s := range t.Steps {
		if err := w.take(s, operation); err != nil {
			return "", err
		}
	}
	w.healAll()
	body := fold(fold(w.body, "i"), "j")
	if len(body) > maxLines {
		return "", fmt.Errorf("it would take %d lines, and the limit is %d", len(body), maxLines)
	}
	body = slices.Concat([]string{"fs::create_directory(dir);", "fs::current_path(dir);"}, w.declarations(), body, []string{`Exit(0, "no bug");`})
	heading := append(slices.Clip(t.Heading), "To run it: g++ -std=c++20 -fno-rtti bug.cc -lrocksdb && ./a.out")
	return source(heading, w.includes, w.definitions(), body, w.variant)
}

// Add adds a line.
func (w *Writer) Add(format string, args ...any) {
	w.body = append(w.body, fmt.Sprintf(format, args...))
}

// Include has the program include a header.
func (w *Writer) Include(header string) { w.includes = append(w.includes, "#include <"+header+">") }

// Block gives the lines that inside adds a scope of their own.
func (w *Writer) Block(inside func()) {
	w.Add("{")
	inside()
	w.Add("}")
}

func (w *Writer) take(s cluster.TakenStep, operation func(*Writer) error) error {
	w.Step, w.DB = s, w.database(s.Node)
	if s.Sleep > 0 {
		w.Add("usleep(%d);", s.Sleep.Microseconds())
	}
	if s.Within > 0 {
		w.Add("ExpectReturn(%.0f);", math.Ceil(s.Within.Seconds()))
		defer w.Add("sleep(1);  // a background thread may be the one to crash")
	}
	switch outcome := s.Line.Outcome; {
	case s.Fault:
		return w.fault()
	case outcome == history.Refused && !tested(s):
	case outcome == history.Unknown && s.Line.Error == "timed out" && !tested(s):
		return fmt.Errorf("a %s timed out, and may have gone on beside later steps", s.Kind)
	case s.Opens, w.DB.Families != nil:
		return operation(w)
	case tested(s):
		return errors.New("the step that fails is on a node that is not open")
	}
	return nil
}

// Status adds a call that returns a Status, and does with that what the step's history asks.
func (w *Writer) Status(format string, args ...any) {
	call := fmt.Sprintf(format, args...)
	switch s := w.Step; {
	case s.Must == history.OK:
		w.Add("ExpectNoError(Outcome(%s));  %s", call, comment("expected ok, but got "+s.Line.Error))
	case s.Must != "":
		w.Add(`Expect(Outcome(%s), {"error"});  // expected an error, but it succeeded`, call)
	case s.Line.Outcome != history.OK || s.Within > 0:
		w.Add("Print(Outcome(%s));  %s", call, comment("it gave "+string(s.Line.Outcome)+" "+s.Line.Error))
	case s.Line.Expect == history.Any && w.ShowsBug:
		w.Add("MayFail(%s);", call)
	default:
		w.Add("Check(%s);", call)
	}
}

// Before is Status for a call that leads up to the step's last, and so need not fail with it.
func (w *Writer) Before(format string, args ...any) {
	defer func(must history.Outcome) { w.Step.Must = must }(w.Step.Must)
	if w.Step.Must != history.OK {
		w.Step.Must = ""
	}
	w.Status(format, args...)
}

// value writes a value of the step, padded as it was.
func (w *Writer) value(number string) string {
	s := w.Step
	if s.Size <= len(number) {
		return Quote(number)
	}
	w.Padded = true
	filler := fmt.Sprintf(", %.0f, %t", 100*s.Params.Float("compressibility", 0), s.Params.Bool("random", false))
	return fmt.Sprintf("Value(%s, %d%s)", number, s.Size, strings.TrimSuffix(strings.TrimSuffix(filler, ", false"), ", 0"))
}

// Change returns the call that writes an entry, or with merge an operand. first comes before its arguments.
func (w *Writer) Change(e capi.Entry, merge bool, first string) string {
	switch key := first + Quote(e.Key); {
	case e.End != "":
		return fmt.Sprintf("DeleteRange(%s, %s)", key, Quote(e.End))
	case e.Single:
		return fmt.Sprintf("SingleDelete(%s)", key)
	case e.Delete:
		return fmt.Sprintf("Delete(%s)", key)
	case merge:
		return fmt.Sprintf("Merge(%s, %s)", key, w.value(e.Value))
	default:
		return fmt.Sprintf("Put(%s, %s)", key, w.value(e.Value))
	}
}

// WriteOptions returns an expression for the options of a write.
func WriteOptions(d capi.Durability) string {
	if d != (capi.Durability{}) {
		return fmt.Sprintf("Writing(/*wal*/ %t, /*sync*/ %t)", !d.NoWAL, d.Sync)
	}
	return "WriteOptions()"
}

// Assignments returns the statements that set a variable's fields. Some are enums or durations, and so need the cast.
func Assignments(variable string, fields capi.Fields) (lines []string) {
	for name, value := range fields.All {
		lines = append(lines, fmt.Sprintf("%s.%s = decltype(%[1]s.%[2]s)(%d);", variable, name, value))
	}
	return lines
}

// Bound returns an expression for a pointer to a key, which is null for an empty key.
func Bound(key string) string {
	if key == "" {
		return "nullptr"
	}
	return "Bound(" + Quote(key) + ")"
}
