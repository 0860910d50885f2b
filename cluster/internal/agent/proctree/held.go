package proctree

import "golang.org/x/sys/unix"

// stoppedOrHeld is Obeyed for a stop, where some threads wait at an intercepted call.
// The kernel may have left the stop to such a thread, which does not act on it until
// its call is over. So each thread that still runs is sent a stop of its own.
func stoppedOrHeld(pids []int, held func(thread int) bool) bool {
	live, running := 0, 0
	for _, pid := range pids {
		for _, thread := range threads(pid) {
			fields := statFields(pid, thread)
			if len(fields) == 0 || fields[0] == "Z" || fields[0] == "X" {
				continue
			}
			if live++; fields[0] == "T" || fields[0] == "t" {
				continue
			}
			_ = unix.Tgkill(pid, thread, unix.SIGSTOP) // fails only if it has just ended
			if !held(thread) && !inVfork(pid, thread) {
				running++
			}
		}
	}
	return live > 0 && running == 0
}
