package nemesis

import (
	"context"
	"errors"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/tape"
)

// playedDisk stands in for a node's agent while a run is played back. Its one rule, that of the
// power cut, fires when the playback runs out, or else when it is disarmed.
type playedDisk struct {
	cluster.Interceptor
	node     cluster.Node
	playback *tape.Playback
	disarmed chan struct{}
}

// diskOf returns what intercepts a node's calls.
func (n *Nemesis) diskOf(node cluster.Node) (cluster.Interceptor, error) {
	disk, err := interceptorOf(node)
	if n.Playback.Playing() {
		disk = &playedDisk{disk, node, n.Playback, make(chan struct{})}
	}
	return disk, err
}

func (*playedDisk) Arm(context.Context, cluster.CallRule) (int, error) { return 0, nil }

func (d *playedDisk) AwaitFired(context.Context, int, int) (cluster.CallReport, error) {
	select {
	case <-d.playback.RanOut():
	case <-d.disarmed:
	}
	return playedCall(), nil
}

func (d *playedDisk) Disarm(context.Context, int) (cluster.CallReport, error) {
	close(d.disarmed)
	return playedCall(), nil
}

func playedCall() cluster.CallReport {
	now := time.Now()
	return cluster.CallReport{Matched: 1, Fired: 1, Calls: []cluster.FileCall{{Syscall: "a call", File: "the traced run", At: now}}, Now: now}
}

func (*playedDisk) Detach(context.Context) error { return nil }

// DropUnsynced reports no file as unsynced, so the cut excuses no more than a real one would.
func (d *playedDisk) DropUnsynced(context.Context, cluster.PowerCut) (cluster.PowerLoss, error) {
	if !d.playback.Stop() {
		return cluster.PowerLoss{}, errors.New("the steps took another course than in the traced run")
	}
	now := time.Now()
	return cluster.PowerLoss{LastWrite: now, Now: now}, d.playback.Image.Write(d.node.Data())
}
