package proctree

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// numbered lists the ids in a folder of /proc.
func numbered(dir string) (ids []int) {
	f, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(-1)
	return numbers(names)
}

func numbers(words []string) (ids []int) {
	for _, word := range words {
		if id, err := strconv.Atoi(word); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

func threads(pid int) []int { return numbered(fmt.Sprintf("/proc/%d/task", pid)) }

func threadFile(pid, thread int, name string) []byte {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/%s", pid, thread, name))
	return text
}

func children(pid int) (pids []int) {
	for _, thread := range threads(pid) {
		pids = append(pids, numbers(strings.Fields(string(threadFile(pid, thread, "children"))))...)
	}
	return pids
}

// FirstChild returns a child of the process, or 0 if it has none.
func FirstChild(pid int) int { return append(children(pid), 0)[0] }

// WithDescendants returns the given processes, followed by all that descend from them.
func WithDescendants(pids ...int) []int {
	for i := 0; i < len(pids); i++ {
		for _, child := range children(pids[i]) {
			if !slices.Contains(pids, child) {
				pids = append(pids, child)
			}
		}
	}
	return pids
}

// statFields returns the fields of a thread's stat file that follow its name.
// The first is its state. There are none if the thread has gone.
func statFields(pid, thread int) []string {
	text := threadFile(pid, thread, "stat")
	return strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
}

// countThreads counts the processes' live threads, and those of them that are stopped.
func countThreads(pids []int) (live, stopped int) {
	for _, pid := range pids {
		for _, thread := range threads(pid) {
			fields := statFields(pid, thread)
			if len(fields) == 0 || fields[0] == "Z" || fields[0] == "X" {
				continue
			}
			live++
			if fields[0] == "T" || fields[0] == "t" || fields[0] == "D" && inVfork(pid, thread) {
				stopped++
			}
		}
	}
	return live, stopped
}

// inVfork reports whether a thread waits for its child to exec. If that child is
// stopped, the thread runs no further, but never shows as stopped itself.
func inVfork(pid, thread int) bool {
	return slices.Contains([]string{"kernel_clone", "_do_fork", "wait_for_vfork_done"}, string(threadFile(pid, thread, "wchan")))
}

// Obeyed reports whether every thread of the processes is stopped, or whether none is.
// Threads obey a signal one by one, and a thread that still runs can still answer.
func Obeyed(pids []int, stop bool) bool {
	live, stopped := countThreads(pids)
	if stop {
		return live > 0 && stopped == live
	}
	return live > 0 && stopped == 0
}

// Await polls until the condition holds or ctx ends.
func Await(ctx context.Context, holds func() bool) error {
	for wait := 100 * time.Microsecond; !holds(); wait = min(wait+wait/2, 10*time.Millisecond) {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
