package process_test

import (
	"errors"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/process"
)

// BenchmarkAgent measures the calls that every explored case may make.
func BenchmarkAgent(b *testing.B) {
	ctx, dir := b.Context(), b.TempDir()
	sandbox, err := process.New().Open(ctx, nil)
	if err != nil {
		b.Fatal(err)
	}
	defer sandbox.Close(ctx)
	node, err := sandbox.Add(ctx, cluster.NodeSpec{Name: "node", Data: dir, Log: filepath.Join(dir, "log")})
	if err == nil {
		err = node.Start(ctx, cluster.Command{Path: "sleep", Args: []string{"300"}})
	}
	if err != nil {
		b.Fatal(err)
	}
	for name, call := range map[string]func() error{
		"list":   func() error { _, err := cluster.FolderOf(node, dir).List(ctx, "*"); return err },
		"sample": func() error { _, err := cluster.SampleNode(ctx, node); return err },
		"pause": func() error {
			return errors.Join(cluster.PauserOf(node).Pause(ctx), cluster.PauserOf(node).Resume(ctx))
		},
		"restart": func() error {
			err := node.Signal(ctx, syscall.SIGKILL)
			<-node.Process().Done
			return errors.Join(err, node.Restart(ctx))
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := call(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
