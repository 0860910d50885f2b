// Package debugger takes the stacks of a node's threads with gdb, for a hang or a crash.
package debugger

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// limit bounds attaching, and printing the stacks.
	limit = 20 * time.Second
	// attached is what gdb is told to print once it holds the process.
	attached = "stalemate: attached"
	// inThisThread comes before the stack of the thread that crashed.
	inThisThread = " in this thread:\n"
	// siteDepth is how many functions tell one crash from another.
	siteDepth = 2
)

// Session is gdb on one process.
type Session struct {
	gdb    *exec.Cmd
	output chan string
}

// Snapshot returns the stacks of a process as they are now, and lets it go on.
func Snapshot(ctx context.Context, pid int) (string, error) {
	s, err := attach(ctx, pid)
	if err != nil {
		return "", err
	}
	return s.wait()
}

// AwaitCrash lets a process run under gdb, which takes its stacks at a fatal signal and then lets it die.
func AwaitCrash(ctx context.Context, pid int) (*Session, error) {
	return attach(ctx, pid, "handle all nostop noprint pass", "handle SIGSEGV SIGABRT SIGBUS SIGFPE SIGILL stop print", "continue")
}

// Stacks returns what a session took. Call it once the process has ended.
func (s *Session) Stacks() (string, error) { return s.wait() }

// attach runs commands, and then prints the stacks and detaches.
func attach(ctx context.Context, pid int, commands ...string) (*Session, error) {
	args := []string{"-nx", "-batch", "-iex", "set auto-load off", "-iex", "set debuginfod enabled off", "-iex", "set sysroot /", "-p", strconv.Itoa(pid)}
	for _, command := range slices.Concat([]string{"set print address off", "set print frame-arguments none", `echo ` + attached + `\n`}, commands, []string{"thread apply all bt 40", "detach"}) {
		args = append(args, "-ex", command)
	}
	s := &Session{gdb: exec.CommandContext(ctx, "gdb", args...), output: make(chan string, 1)}
	s.gdb.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := s.gdb.StdoutPipe()
	s.gdb.Stderr = s.gdb.Stdout
	if err == nil {
		err = s.gdb.Start()
	}
	if err != nil {
		return nil, err
	}
	defer s.killAfterLimit().Stop()
	lines := bufio.NewReader(pipe)
	var early strings.Builder
	for line := ""; err == nil && !strings.Contains(line, attached); {
		line, err = lines.ReadString('\n')
		early.WriteString(line)
	}
	go func() {
		rest, _ := io.ReadAll(lines) // it ends when gdb does
		s.output <- early.String() + string(rest)
	}()
	return s, nil
}

func (s *Session) killAfterLimit() *time.Timer {
	return time.AfterFunc(limit, func() { _ = s.gdb.Process.Kill() })
}

func (s *Session) wait() (string, error) {
	defer s.killAfterLimit().Stop()
	output := <-s.output
	_ = s.gdb.Wait() // its status is that of its last command
	if stacks := summarize(output); stacks != "" {
		return stacks, nil
	}
	if refusal := refused.FindString(output); refusal != "" {
		return "", fmt.Errorf("gdb could not attach: %s", refusal)
	}
	return "", errors.New("gdb saw no thread stop")
}

var (
	refused = regexp.MustCompile(`ptrace: .*`)
	signal  = regexp.MustCompile(`(?:Thread (\d+) .*|Program )(received signal \w+)`)
	thread  = regexp.MustCompile(`(?m)^Thread (\d+) \(.*\n((?:#.*\n)+)`)
	// clutter is a frame with no name, or the arguments and the path of one that has a name.
	clutter = regexp.MustCompile(`(?m)^#\d+ +\?\? .*\n| \([^()]*\)(?: (?:from|at) .*)?$`)
	// function finds the name in a frame, without its arguments or those of its template.
	function = regexp.MustCompile(`(?m)^#\d+ +(?:\S+ )??((?:\(anonymous namespace\)|[\w:~.])+)(?:[(<].*)?$`)
	standard = regexp.MustCompile(`^(?:_|std::|pthread_|(?:raise|abort|free|malloc\w*|mem[a-z]{3,4}|str[a-z]{3,4})$)`)
	// goRuntime begins the stack of a thread that Go has parked, which says nothing of a node's work.
	goRuntime = regexp.MustCompile(`^#0 +(?:internal/)?runtime\b`)
)

// summarize lists the thread that crashed, and then each other stack in gdb's output once, the deepest first. Idle threads have short ones.
func summarize(output string) string {
	counts := map[string]int{}
	var stacks []string
	var text strings.Builder
	fatal := signal.FindStringSubmatch(output)
	for _, m := range thread.FindAllStringSubmatch(output, -1) {
		stack := clutter.ReplaceAllString(m[2], "")
		if fatal != nil && m[1] == cmp.Or(fatal[1], "1") {
			fmt.Fprintf(&text, "It %s%s%s", fatal[2], inThisThread, stack)
			continue
		}
		counts[stack]++
		if counts[stack] == 1 && !goRuntime.MatchString(stack) {
			stacks = append(stacks, stack)
		}
	}
	slices.SortStableFunc(stacks, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, stack := range stacks {
		fmt.Fprintf(&text, "\nThreads with this stack: %d\n%s", counts[stack], stack)
	}
	return text.String()
}

// CrashSite names the innermost functions of the thread that crashed in a session's stacks, or returns "".
// It passes over those of the C and C++ libraries, in which many unrelated crashes end.
func CrashSite(stacks string) string {
	_, crashed, _ := strings.Cut(stacks, inThisThread)
	crashed, _, _ = strings.Cut(crashed, "\n\n")
	var site []string
	for _, m := range function.FindAllStringSubmatch(crashed, -1) {
		if len(site) < siteDepth && !standard.MatchString(m[1]) {
			site = append(site, m[1])
		}
	}
	return strings.Join(site, ", called by ")
}
