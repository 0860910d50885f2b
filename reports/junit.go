package reports

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
	Time     string `xml:"time,attr"`

	ns int64
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Property junitProperty `xml:"properties>property"`
	Cases    []junitCase   `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func seconds(ns int64) string { return fmt.Sprintf("%.3f", float64(ns)/1e9) }

func (c *junitCounts) add(test junitCase, ns int64) {
	c.Tests, c.ns, c.Time = c.Tests+1, c.ns+ns, seconds(c.ns+ns)
	switch {
	case test.Failure != nil:
		c.Failures++
	case test.Error != nil:
		c.Errors++
	case test.Skipped != nil:
		c.Skipped++
	}
}

// WriteJUnit writes a test case for each run, and one for their speed. A new finding, or a known bug that
// has gone, is a failure; any other inconclusive run is an error.
func (x Index) WriteJUnit(w io.Writer) error {
	all := junitSuites{junitCounts: junitCounts{Name: cmp.Or(x.Title, "stalemate"), Time: seconds(0)}}
	if changes := changeLine(x.changes()); changes != "" {
		all.Name += ": " + changes
	}
	version := junitProperty{"made-by", show.Printable(result.MadeBy(x.Runs...))}
	seen := map[string]int{}
	add := func(test junitCase, ns int64) {
		seen[test.Name]++
		if seen[test.Name] > 1 {
			test.Name += fmt.Sprintf(" #%d", seen[test.Name])
		}
		fresh := junitSuite{junitCounts: junitCounts{Name: test.Class}, Property: version}
		suite := collect.FindOrAdd(&all.Suites, fresh, func(s junitSuite) bool { return s.Name == test.Class })
		suite.Cases = append(suite.Cases, test)
		suite.add(test, ns)
		all.add(test, ns)
	}
	for _, r := range x.Runs {
		add(x.junitCase(r), r.DurationNS)
	}
	if x.Comparison != nil {
		add(x.Comparison.junitCase(), 0)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func (x Index) junitCase(r Run) junitCase {
	test := junitCase{Class: cmp.Or(r.System, "stalemate"), Name: r.Name(), Time: seconds(r.DurationNS)}
	if r.System != "" {
		// A build's path differs from one CI job to the next, and a test's name must not.
		test.Name += " on " + x.withRuntime(r.Software(), r)
	}
	var text strings.Builder
	Terminal{Out: &text}.Run(r)
	problem := &junitProblem{show.Printable(r.Summary()), text.String()}
	if r.Change == compare.Worse {
		problem.Message = "worse: " + problem.Message
	}
	switch {
	case r.Verdict == Skipped:
		test.Skipped = &junitProblem{Message: problem.Message}
	case r.Exit == ExitOK:
		test.Output = problem.Text
	case r.Exit == ExitViolated || len(r.Missing) > 0 || r.Planted:
		test.Failure = problem
	default:
		test.Error = problem
	}
	return test
}

// junitCase fails just when the comparison sets the exit status.
func (c Comparison) junitCase() junitCase {
	var text strings.Builder
	Terminal{Out: &text}.comparison(c)
	test := junitCase{Class: "stalemate", Name: "speed", Time: seconds(0)}
	problem := &junitProblem{show.Printable(c.headline()), text.String()}
	switch {
	case c.Exit == ExitViolated:
		test.Failure = problem
	case c.Exit != ExitOK:
		test.Error = problem
	case c.Compared == 0:
		test.Skipped = &junitProblem{Message: c.String()}
	default:
		test.Output = problem.Text
	}
	return test
}
