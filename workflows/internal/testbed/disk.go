package testbed

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

// A node that finds its disk full may say so in any words, or only in its log. So the harness
// looks for itself, and writes a line from which the checker blames the machine.

const (
	diskInterval = 50 * time.Millisecond
	// leastRoom is the free space below which a disk counts as full.
	leastRoom = 64 << 10
	// logTail is how much of the end of each log is searched.
	logTail = 256 << 10
)

var noSpace = syscall.ENOSPC.Error()

// watchDisk looks at the disk of the nodes' data until stop is called.
func (t *Testbed) watchDisk() (stop func()) {
	dir, recorder := t.space.Dir, t.recorder
	roomyAt, full := int64(0), false
	look := func() {
		var disk syscall.Statfs_t
		if now := recorder.Now(); full || syscall.Statfs(dir, &disk) != nil {
			return
		} else if disk.Blocks == 0 || disk.Bavail*uint64(disk.Bsize) >= leastRoom && (disk.Files == 0 || disk.Ffree > 0) {
			roomyAt = now
			return
		}
		full = true
		t.recordShortage(roomyAt, "the disk that holds "+filepath.Dir(dir)+" is full")
	}
	watching, cancel := context.WithCancel(context.Background())
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for pace.Sleep(watching, diskInterval) == nil {
			look()
		}
	})
	return func() {
		cancel()
		watcher.Wait()
		look()
	}
}

// searchLogs finds a disk that only a node could see, or that was full for a moment. It blames the
// machine from a time on. The checker knows whether a fault injected the error.
func (t *Testbed) searchLogs(from int64) {
	for _, node := range t.job.Plan.Layout().Nodes {
		log, err := os.Open(filepath.Join(t.LogsAtStart, node.Name+".log"))
		if err != nil {
			continue
		}
		_, _ = log.Seek(-logTail, io.SeekEnd) // a shorter log is read from its start
		text, _ := io.ReadAll(log)
		log.Close()
		if bytes.Contains(bytes.ToLower(text), []byte(noSpace)) {
			t.recordShortage(from, "the log of "+node.Name+" says so")
			return
		}
	}
}

func (t *Testbed) recordShortage(from int64, evidence string) {
	line := history.Op{Kind: history.Shortage, Outcome: history.Fail, Error: fmt.Sprintf("%s: %s", noSpace, evidence)}
	t.recorder.Span(line, from, t.recorder.Now())
}
