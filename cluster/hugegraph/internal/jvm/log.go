package jvm

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
)

const (
	reasonLines = 8
	reasonWidth = 300
)

var (
	// gaveUp is how a node says that it will never serve. Its JVM often lives on.
	gaveUp = regexp.MustCompile(`APPLICATION FAILED TO START|Application run failed|Server start error|can't be loaded|could not be instantiated|Exception in thread "main"|OutOfMemoryError`)
	// complaint is a line that may say why.
	complaint = regexp.MustCompile(`\bERROR\b|^Caused by: |^\S*(Exception|Error)\b|^Unrecognized|^Invalid`)
)

// startLog watches a starting node.
type startLog struct {
	node *topology.Member
	path string
	// from is where this start's part of the log begins, and size how long that part was when it was last found clean.
	from, size int
}

// newStartLog is called before the node starts. The log may have the failure of an earlier cluster's node.
func newStartLog(node *topology.Member, path string) *startLog {
	earlier, _ := os.Stat(path)
	if earlier == nil {
		return &startLog{node: node, path: path}
	}
	return &startLog{node: node, path: path, from: int(earlier.Size())}
}

func (l *startLog) read() ([]byte, error) {
	text, err := os.ReadFile(l.path)
	return text[min(l.from, len(text)):], err
}

// failure returns why the node will not start, or nil while it still may.
func (l *startLog) failure() error {
	if p := l.node.Process(); !p.Running() {
		return l.explain(p.Status)
	}
	text, err := l.read()
	if gaveUp.Match(text[max(0, min(l.size, len(text))-reasonWidth):]) {
		return l.explain("it gave up")
	}
	l.size = len(text)
	return err
}

func (l *startLog) explain(how string) error {
	text, _ := l.read()
	message := fmt.Sprintf("%s did not start (%s); from %s:", l.node.Name(), how, l.path)
	for _, line := range reasons(string(text)) {
		message += "\n  " + line
	}
	return errors.New(message)
}

// reasons picks the last complaints of a log or, if it has none, its last lines.
func reasons(log string) []string {
	var all, complaints []string
	explained := false // Spring gives its own account, in plain lines
	for line := range strings.Lines(log) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "at ") || strings.HasPrefix(line, "... ") || strings.HasPrefix(line, "***") {
			continue
		}
		if len(line) > reasonWidth {
			line = strings.ToValidUTF8(line[:reasonWidth], "") + "..."
		}
		all = append(all, line)
		explained = explained || line == "APPLICATION FAILED TO START"
		if (explained || complaint.MatchString(line)) && !slices.Contains(complaints, line) {
			complaints = append(complaints, line)
		}
	}
	if complaints == nil {
		complaints = all
	}
	return complaints[max(0, len(complaints)-reasonLines):]
}
