package nemesis

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

var (
	keepParam = cluster.Param{
		Name: "keep", Help: "random keeps a part of what was not synced, by pages, and torn does so by sectors", Choices: []string{"synced", "random", "torn"},
	}
	seedParam    = cluster.Param{Name: "seed", Help: "picks that part, in place of the run's seed", Type: cluster.Count, Min: 1, Max: 1e15}
	foldersParam = cluster.Param{Name: "folders", Help: "ext4 lets any sync keep the earlier changes of names", Choices: []string{"posix", "ext4"}}
)

func keepOf(o Order) cluster.Keep {
	return map[string]cluster.Keep{"random": cluster.KeepRandom, "torn": cluster.KeepTorn}[o.Params.Text(keepParam.Name, "")]
}

var powerCut = &kind{
	Verb: cluster.Verb{
		Name: "power-cut", Args: []string{"[CALL]", "[PATTERN]"}, Params: []cluster.Param{keepParam, seedParam, foldersParam, nthParam},
		Help: "ends every process on the node's disk, now or at a file call, and leaves only what was synced",
	},
	undoneBy: restart,
	intercepts: func(o Order) (need cluster.Interception) {
		if len(o.Args) > 0 {
			need = namedCalls(o)
		}
		need.PowerCuts = true
		return need
	},
	check: func(o Order) error {
		switch {
		case o.Params.Has(seedParam.Name) && keepOf(o) == cluster.KeepSynced:
			return errors.New("seed= needs keep=random or keep=torn")
		case len(o.Args) == 2:
			return checkCall(o)
		case len(o.Args) == 1 || o.Params.Has(nthParam.Name):
			return errors.New("write power-cut NODE, or power-cut NODE CALL PATTERN")
		}
		return nil
	},
	scheduled: func(s *Schedule) ([]string, cluster.Params) {
		return nil, append(s.passOn(keepParam), s.passOn(foldersParam)...)
	},
	inject: func(ctx context.Context, t target) (effect, error) {
		o := newOutage(t)
		if len(t.Args) > 0 {
			return o.atCall(ctx)
		}
		proof, err := o.cut(ctx)
		return effect{proof: proof, recover: o.restart}, err
	},
}

// outage is one power cut of one disk.
type outage struct {
	target
	// onDisk are the disk's nodes. The first is the one that writes to it.
	onDisk []string
	how    cluster.PowerCut
	// down are the nodes that the end of the outage restarts.
	down []string
}

func newOutage(t target) *outage {
	o := &outage{target: t, onDisk: []string{t.Node}}
	if sharer, ok := t.cluster.(cluster.DiskSharer); ok {
		o.onDisk = sharer.SameDisk(t.Node)
	}
	o.how = cluster.PowerCut{Keep: keepOf(t.Order), Ext4Folders: t.Params.Text(foldersParam.Name, "") == "ext4"}
	if o.how.Keep != cluster.KeepSynced {
		drawn := 1 + rand.New(rand.NewPCG(t.nemesis.Seed, t.nemesis.randomCuts.Add(1))).IntN(1e6)
		o.how.Seed = uint64(t.Params.Int(seedParam.Name, drawn))
	}
	return o
}

// atCall arms the cut. From that call on the disk answers nothing, so the moment at
// which the processes are then killed does not change what is durable.
func (o *outage) atCall(ctx context.Context) (effect, error) {
	rule := ruleOf(o.Order, cluster.FreezeDisk)
	rule.Times = 1
	r, err := arm(ctx, o.target, rule)
	if err != nil {
		return effect{}, err
	}
	var proof string
	cut := make(chan error, 1)
	go func() {
		defer close(cut)
		if r.await(1) {
			var err error
			proof, err = o.cutInTime()
			cut <- err
		}
	}()
	disarm := func(ctx context.Context) error {
		missed := r.disarm(ctx)
		err, done := <-cut
		if missed == nil && !done { // the rule fired just before it was disarmed
			proof, err = o.cutInTime()
		}
		return errors.Join(missed, err)
	}
	prove := func() (string, error) { return r.describe(r.final, "never ran: "+proof) }
	return effect{disarm: disarm, recover: o.restart, prove: prove}, nil
}

func (o *outage) cutInTime() (proof string, err error) {
	ctx, cancel := o.nemesis.recorder.WithTimeout(context.Background(), landingTimeout, errSlow)
	defer cancel()
	return o.cut(ctx)
}

func (o *outage) cut(ctx context.Context) (proof string, err error) {
	disk, err := o.nemesis.diskOf(o.cluster.Node(o.onDisk[0]))
	if err != nil {
		return "", err
	}
	lock := o.nemesis.diskLock(o.onDisk[0])
	lock.Lock()
	defer lock.Unlock()
	var ended []string
	for _, name := range o.onDisk {
		up := o.nemesis.isUp(name)
		if up {
			ended = append(ended, name)
		}
		// Another node that was killed stays down until its own restart.
		if up || name == o.Node {
			o.down = append(o.down, name)
		}
	}
	if err := o.endNodes(ctx, disk); err != nil {
		return "", err
	}
	for _, name := range o.down {
		o.supersede(name)
	}
	loss, err := disk.DropUnsynced(ctx, o.how)
	if err != nil {
		return "", err
	}
	if observer, ok := o.cluster.(cluster.PowerObserver); ok {
		observer.PowerCut(o.onDisk[0], loss)
	}
	o.nemesis.recorder.Mark(lossLine(o.onDisk[0], loss, clockOf(o.nemesis.recorder, loss.Now)))
	return o.describe(ended, loss), nil
}

// endNodes ends the processes on the disk, or else unloads them. A part of what they do as they
// unload could be kept, so that is only for a cut that keeps nothing unsynced.
func (o *outage) endNodes(ctx context.Context, disk cluster.Interceptor) error {
	if o.how.Keep == cluster.KeepSynced && o.nemesis.unloadAll(ctx, o.onDisk, func() error { return disk.Detach(ctx) }) {
		return nil
	}
	for _, name := range o.onDisk {
		if err := endProcesses(ctx, o.cluster.Node(name)); err != nil {
			return err
		}
	}
	return nil
}

// lossLine gives the checker what it needs to tell whether a cut saw the writes, and whether a finding needs POSIX's rule for folders.
func lossLine(node string, loss cluster.PowerLoss, clock func(time.Time) int64) history.Op {
	line := history.Op{Node: node, Kind: history.PowerLoss, Outcome: history.OK, Error: loss.Unseen}
	add := func(name string, value any) { line.Args = append(line.Args, fmt.Sprint(name, "=", value)) }
	if !loss.LastWrite.IsZero() {
		add(history.LastWrite, clock(loss.LastWrite))
	}
	if names := loss.KeptByExt4; names != nil {
		const shown = 3
		list := strings.Join(names[:min(shown, len(names))], ", ")
		if len(names) > shown {
			list += fmt.Sprintf(" and %d more", len(names)-shown)
		}
		add(history.KeptByExt4, list)
		add(history.LostMore, loss.Bytes > 0 || loss.Names > len(names))
	}
	return line
}

// supersede ends the faults on a node's processes, which the outage has taken over.
func (o *outage) supersede(node string) {
	n := o.nemesis
	for _, old := range n.take(func(f *fault) bool {
		return f.order.Node == node && (f.kind == pause || f.kind == kill || f.kind == shutdown || f.kind == reinstall)
	}) {
		n.recorder.Mark(history.Op{
			Node: node, Kind: history.Kind(o.Verb), Fault: true, Undoes: old.line.ID, Outcome: history.OK, Proof: "its disk lost power",
		})
		old.over()
	}
}

func (o *outage) describe(ended []string, loss cluster.PowerLoss) string {
	proof := "no process was running"
	if len(ended) > 0 {
		proof = strings.Join(ended, ", ") + " ended"
	}
	proof += fmt.Sprintf("; the disk lost %d bytes and %d changes of names", loss.Bytes, loss.Names)
	if o.how.Seed != 0 {
		proof += fmt.Sprintf(", with seed=%d", o.how.Seed)
	}
	return proof
}

// restart brings the disk's nodes back one by one, the writer first, since each may
// read what an earlier one repairs. cause is the id of the cut's line.
func (o *outage) restart(ctx context.Context, cause int64, how cluster.Params) error {
	lock := o.nemesis.diskLock(o.onDisk[0])
	lock.Lock()
	defer lock.Unlock()
	for _, name := range o.down {
		if o.nemesis.isUp(name) {
			continue
		}
		own := how
		if name != o.Node { // the step names the software of its own node only
			own = slices.DeleteFunc(slices.Clone(how), func(p cluster.ParamValue) bool { return p.Name != timeoutParam.Name })
		}
		if err := o.nemesis.startAgain(ctx, name, cause, own); err != nil {
			return err
		}
	}
	return nil
}

// diskLock keeps the cuts and recoveries of one disk apart.
func (n *Nemesis) diskLock(writer string) *sync.Mutex {
	lock, _ := n.disks.LoadOrStore(writer, new(sync.Mutex))
	return lock.(*sync.Mutex)
}
