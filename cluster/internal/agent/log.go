package agent

import (
	"context"
	"io"
	"os"
	"sync"
	"time"
)

const (
	logInterval = 50 * time.Millisecond
	logChunk    = 1 << 20
)

var readLogCall = newCall("read-log", (*agent).readLog)

func openLog(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
}

// readLog returns up to logChunk bytes of the node's output.
func (a *agent) readLog(offset int64) ([]byte, error) {
	log, err := os.Open(a.settings.Log)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	return io.ReadAll(io.NewSectionReader(log, offset, logChunk))
}

// followLog copies the node's output to the harness's own log, if the two are
// different files. finish copies the rest, once the program has ended.
func (n *Node) followLog() (finish func(), err error) {
	if !n.placement.OwnFiles {
		return func() {}, nil
	}
	log, err := openLog(n.spec.Log)
	if err != nil {
		return nil, err
	}
	ended := make(chan struct{})
	var copying sync.WaitGroup
	copying.Go(func() {
		defer log.Close()
		for last := false; !last; n.copyLog(log) {
			select {
			case <-time.After(logInterval):
			case <-ended:
				last = true
			}
		}
	})
	return func() {
		close(ended)
		copying.Wait()
	}, nil
}

// copyLog leaves what it cannot copy for the next time.
func (n *Node) copyLog(log io.Writer) {
	for written := logChunk; written == logChunk; n.logCopied += int64(written) {
		text, _ := readLogCall.on(context.Background(), n, n.logCopied)
		written, _ = log.Write(text)
	}
}
