package proctree

import (
	"errors"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"github.com/stalemate-dev/stalemate/history"
)

// clockTick is the unit of the times in /proc.
const clockTick = 10 * time.Millisecond

// SampleOne returns what one process uses. It leaves At and Node empty.
func SampleOne(pid int) (s history.Sample, err error) {
	p := &process.Process{Pid: int32(pid)}
	times, err := p.Times()
	if err != nil {
		return s, err
	}
	memory, err := p.MemoryInfo()
	if err != nil {
		return s, err
	}
	threads, _ := p.NumThreads()
	files, _ := p.NumFDs() // another user's are closed to us
	cpu := time.Duration((times.User + times.System) * float64(time.Second)).Round(time.Microsecond)
	return history.Sample{PID: pid, CPUNS: int64(cpu), RSSBytes: int64(memory.RSS), Threads: int(threads), OpenFiles: int(files)}, nil
}

// Sample adds up what the processes use. The time of children that they have
// waited for is included, so that the total does not fall when a worker ends.
func Sample(pids []int) (total history.Sample, err error) {
	for _, pid := range pids {
		s, err := SampleOne(pid)
		if err != nil {
			continue // it has just ended
		}
		total.CPUNS += s.CPUNS + int64(endedChildrenTime(pid))
		total.RSSBytes += s.RSSBytes
		total.Threads += s.Threads
		total.OpenFiles += s.OpenFiles
	}
	if total.Threads == 0 {
		return total, errors.New("it is not running")
	}
	return total, nil
}

func endedChildrenTime(pid int) (total time.Duration) {
	const cutime, cstime = 13, 14
	if fields := statFields(pid, pid); len(fields) > cstime {
		for _, ticks := range numbers(fields[cutime : cstime+1]) {
			total += time.Duration(ticks) * clockTick
		}
	}
	return total
}
