package rocksdb

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// maxKeptLogs is how many of a node's info logs are saved. Each open starts one.
const maxKeptLogs = 20

// saveInfoLog copies the newest of RocksDB's own logs to NAME.rocksdb.log, and
// counts from all of them what happened, in the background and in lives that
// ended with kill -9 too.
func saveInfoLog(ctx context.Context, dir cluster.Folder, logs, name string) (counters []history.Counter, err error) {
	files, _ := dir.List(ctx, "LOG.old.*")
	files = append(files, "LOG")
	saved, err := os.Create(filepath.Join(logs, name+".rocksdb.log"))
	if err != nil {
		return nil, err
	}
	out := bufio.NewWriter(saved)
	counters = []history.Counter{{Name: "flushes"}, {Name: "compactions"}}
	// The line for a job's end may still be in the node's buffer; that for its start is not.
	events := [][]byte{[]byte(`"event": "flush_started"`), []byte(`"event": "compaction_started"`)}
	for i, file := range files {
		text, _ := dir.Read(ctx, file) // a fault may have removed it
		for c, event := range events {
			counters[c].Value += int64(bytes.Count(text, event))
		}
		if len(files)-i <= maxKeptLogs {
			_, _ = out.Write(text)
		}
	}
	return counters, errors.Join(out.Flush(), saved.Close())
}
