package disk

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// trial makes random calls on a real folder, and tells both the model and the oracle.
type trial struct {
	*testing.T
	random *rand.Rand
	data   string
	model  *Model
	oracle *oracle
	// open has a descriptor for every file, even one that has lost its names.
	open  []*os.File
	files []*object
	// ids identify the files once they are closed.
	ids []inode
	// memory has the mapping of each file that has one.
	memory map[*object][]byte
	thread Thread
	// fills counts the writes, so that each has bytes of its own.
	fills int
	log   []string
}

func newTrial(t *testing.T, dir string, seed uint64) *trial {
	x := &trial{T: t, random: rand.New(rand.NewPCG(seed, 1)), data: filepath.Join(dir, "data"), oracle: newOracle(), memory: map[*object][]byte{}}
	x.model = New(filepath.Join(dir, "stash"))
	x.must(os.RemoveAll(x.data))
	x.must(os.Mkdir(x.data, 0o777))
	x.note("seed %d", seed)
	return x
}

func (x *trial) note(format string, args ...any) { x.log = append(x.log, fmt.Sprintf(format, args...)) }

func (x *trial) must(err error) {
	if err != nil {
		x.Helper()
		x.Fatalf("%v, after %q", err, x.log)
	}
}

// pick returns one of the present names that suit, or "".
func (x *trial) pick(suits func(name string, o *object) bool) (string, *object) {
	all := x.oracle.present()
	maps.DeleteFunc(all, func(name string, o *object) bool { return !suits(name, o) })
	if len(all) == 0 {
		return "", nil
	}
	name := slices.Sorted(maps.Keys(all))[x.random.IntN(len(all))]
	return name, all[name]
}

func (x *trial) place() (name string, parent *object) {
	name, parent = x.pick(func(_ string, o *object) bool { return o.entries != nil })
	return path.Join(name, string(rune('a'+x.random.IntN(3)))), parent
}

func (x *trial) at(name string) string { return filepath.Join(x.data, name) }

func (x *trial) sync(thread Thread) {
	x.model.Returned(thread)
	if i := x.random.IntN(2*len(x.files) + 1); i < len(x.files) {
		r, fails := Whole, x.random.IntN(4) == 0
		if x.random.IntN(2) == 0 {
			r = RangeAt(x.random.Int64N(4*pageSize), 1+x.random.Int64N(pageSize))
		}
		x.note("sync %+v of file %d, fails: %t", r, i, fails)
		x.files[i].writeBack(r, fails)
		if fails {
			x.model.FailSync(pathOf(x.open[i]), r)
		} else {
			x.model.Sync(pathOf(x.open[i]), r)
		}
		return
	}
	name, folder := x.pick(func(_ string, o *object) bool { return o.entries != nil })
	x.note("sync %s", name)
	x.model.Sync(x.at(name), Whole)
	x.oracle.syncFolder(folder)
}

// race may have another thread sync between a call's announcement and its effect.
func (x *trial) race() {
	for x.random.IntN(3) == 0 {
		x.note("racing:")
		x.sync(-1)
	}
}

func (x *trial) fill(length int64) []byte {
	x.fills++
	return bytes.Repeat([]byte{byte(x.fills)}, int(length))
}

// write changes file i with a call. name is "" while the file is outside the data folder.
func (x *trial) write(i int, name string) {
	handle, file := x.open[i], x.files[i]
	w := Write{Kind: WriteKind(x.random.IntN(5)), Offset: x.random.Int64N(3 * pageSize), Length: 1 + x.random.Int64N(2*pageSize)}
	if name == "" {
		w.Kind = Append
	}
	if w.Kind == Append {
		w.Offset = int64(len(file.content()))
	}
	fill := x.fill(w.Length)
	w.Sync = !w.resizes() && name != "" && x.random.IntN(4) == 0
	x.note("file %d, thread %d: %+v", i, x.thread, w)
	if w.Sync {
		w.Data = fill
	}
	if w.Sync && w.follows() { // another thread's write could move it, and so widen its range
		x.allReturned()
	}
	x.model.Write(x.thread, pathOf(handle), name, w)
	// A sync that overlaps a write to a dropped page may write that page, or may not.
	if !w.Sync && name != "" && !file.failed {
		x.race()
	}
	switch w.Kind {
	case Truncate:
		file.resize(int(w.Offset))
		x.must(handle.Truncate(w.Offset))
	case Allocate:
		file.resize(max(len(file.content()), int(w.Offset+w.Length)))
		clear(fill)
		fallthrough
	default:
		file.write(int(w.Offset), fill)
		_, err := handle.WriteAt(fill, w.Offset)
		x.must(err)
	}
	if w.Sync {
		file.writeBack(w.reach(), false)
	}
	// The model cannot tell an allocation from an append that overlaps it in time.
	if w.Kind == Allocate {
		x.model.Returned(x.thread)
	}
}

func (x *trial) allReturned() {
	for thread := range Thread(3) {
		x.model.Returned(thread)
	}
}

// store changes a file through memory, and maps it first if need be.
func (x *trial) store() {
	i := x.random.IntN(len(x.files))
	file := x.files[i]
	size := int64(len(file.content()))
	if size == 0 {
		return
	}
	// No call shows whether a store came before the end of a synchronous write, so it may be kept with that.
	x.allReturned()
	if x.memory[file] == nil {
		x.model.Map(pathOf(x.open[i]), "inside")
		memory, err := syscall.Mmap(int(x.open[i].Fd()), 0, 1<<20, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
		x.must(err)
		x.memory[file] = memory
	}
	offset := x.random.Int64N(size)
	fill := x.fill(1 + x.random.Int64N(min(size-offset, pageSize)))
	x.note("file %d: store %d at %d", i, len(fill), offset)
	copy(x.memory[file][offset:], fill)
	file.write(int(offset), fill)
}

// moveIn writes a file outside the data folder, perhaps syncs it, and renames it into the folder.
func (x *trial) moveIn() {
	name, parent := x.place()
	if old := parent.entries[path.Base(name)]; old != nil && old.entries != nil {
		return
	}
	outside, i, file := x.data+"-outside", len(x.files), newFile()
	handle, err := os.Create(outside)
	x.must(err)
	x.open, x.files = append(x.open, handle), append(x.files, file)
	for range 2 {
		x.write(i, "")
		if x.random.IntN(2) == 0 {
			x.note("sync file %d outside", i)
			x.model.Sync(outside, Whole)
			file.writeBack(Whole, false)
		}
	}
	x.note("move file %d in as %s", i, name)
	x.model.MoveIn(outside, name)
	x.model.Change(x.thread, x.at(name))
	x.must(os.Rename(outside, x.at(name)))
	parent.entries[path.Base(name)] = file
	x.oracle.record()
}

func (x *trial) create() {
	name, parent := x.place()
	x.note("create %s", name)
	x.model.Create(x.thread, x.at(name))
	x.race()
	var made *object
	switch old, file := x.pick(func(_ string, o *object) bool { return o.entries == nil }); x.random.IntN(4) {
	case 0:
		if os.Mkdir(x.at(name), 0o777) == nil {
			made = x.oracle.newFolder()
		}
	case 1:
		if file != nil && os.Link(x.at(old), x.at(name)) == nil {
			made = file
		}
	default:
		if handle, err := os.OpenFile(x.at(name), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
			made = newFile()
			x.open, x.files = append(x.open, handle), append(x.files, made)
		}
	}
	if made != nil {
		parent.entries[path.Base(name)] = made
		x.oracle.record()
	} else {
		x.model.Returned(x.thread)
	}
}

// move renames or removes something. The call may well fail.
func (x *trial) move(remove bool) {
	from, moved := x.pick(func(name string, _ *object) bool { return name != "." })
	to, newParent := x.place()
	if moved == nil || newParent.entries[path.Base(to)] == moved {
		return
	}
	parent := x.oracle.present()[path.Dir(from)]
	var err error
	if remove {
		x.note("remove %s", from)
		x.model.Change(x.thread, x.at(from))
		x.race()
		newParent, err = parent, os.Remove(x.at(from))
	} else {
		x.note("rename %s %s", from, to)
		x.model.Change(x.thread, x.at(from), x.at(to))
		x.race()
		err = syscall.Rename(x.at(from), x.at(to))
	}
	if err != nil {
		x.model.Returned(x.thread)
		return
	}
	delete(parent.entries, path.Base(from))
	if !remove {
		newParent.entries[path.Base(to)] = moved
	}
	if moved.entries != nil || parent != newParent {
		x.oracle.record(parent, newParent)
	} else {
		x.oracle.record()
	}
}

func (x *trial) run(count int) {
	x.calls(count)
	x.close()
}

func (x *trial) calls(count int) {
	states := map[int64]string{}
	for range count {
		x.thread = Thread(x.random.IntN(3))
		x.model.Returned(x.thread)
		switch n := x.random.IntN(20); {
		case n < 3:
			x.create()
		case n < 4:
			x.moveIn()
		case n < 10 && x.files != nil:
			x.write(x.random.IntN(len(x.files)), "inside")
		case n < 13 && x.files != nil:
			x.store()
		case n < 16:
			x.move(n == 15)
		default:
			x.sync(x.thread)
		}
		now := x.oracle.fingerprint()
		if before, seen := states[x.model.State()]; seen && before != now && !x.model.detached {
			x.Fatalf("two durable states have the number %d, after %q", x.model.State(), x.log)
		}
		states[x.model.State()] = now
	}
}

func (x *trial) close() {
	for _, memory := range x.memory {
		x.must(syscall.Munmap(memory))
	}
	for _, handle := range x.open {
		x.ids = append(x.ids, fstat(handle).id)
		handle.Close()
	}
}

// matches reports whether the folder has the names of a tree, and files that pass a test.
func (x *trial) matches(tree map[string]*object, allowed func(*object, []byte) bool) bool {
	count, same, infos := 0, true, map[*object]fs.FileInfo{}
	x.must(fs.WalkDir(os.DirFS(x.data), ".", func(name string, e fs.DirEntry, err error) error {
		want := tree[name]
		count++
		if err != nil || want == nil || e.IsDir() != (want.entries != nil) {
			same = false
		} else if !e.IsDir() {
			got, _ := os.ReadFile(x.at(name))
			info, _ := e.Info()
			same = same && allowed(want, got) && (infos[want] == nil || os.SameFile(infos[want], info))
			infos[want] = info
		}
		return err
	}))
	return same && count == len(tree)
}

func isDurable(o *object, got []byte) bool { return bytes.Equal(got, o.disk) }

// nameOf returns a name of file i, or "." if it has none.
func (x *trial) nameOf(i int) (name string) {
	x.must(fs.WalkDir(os.DirFS(x.data), ".", func(at string, _ fs.DirEntry, err error) error {
		if name == "" || stat(x.at(at)).id == x.ids[i] {
			name = at
		}
		return err
	}))
	return name
}

// describe gives each file, and then what it should be, as runs of equal bytes.
func (x *trial) describe() (text string) {
	runs := func(content []byte) (text string) {
		for i, b := range content {
			if i == 0 || b != content[i-1] {
				text += fmt.Sprintf(" %d:%d", i, b)
			}
		}
		return fmt.Sprintf("%s, %d bytes", text, len(content))
	}
	for i, o := range x.files {
		if got, err := os.ReadFile(x.at(x.nameOf(i))); err == nil && !isDurable(o, got) {
			text += fmt.Sprintf("\nfile %d has%s\n  its disk had%s\n  it showed%s", i, runs(got), runs(o.disk), runs(o.content()))
		}
	}
	return text + "\nafter " + strings.Join(x.log, "; ")
}

const trials = 150

func TestACutLeavesExactlyWhatWasSynced(t *testing.T) {
	dir, lossy := t.TempDir(), 0
	first := testenv.Seed(t) << 12
	for i := range uint64(trials) {
		seed := first + i
		x := newTrial(t, dir, seed)
		x.run(60)
		loss, err := x.model.Cut(cluster.PowerCut{})
		x.must(err)
		if !x.matches(x.oracle.tree(0), isDurable) {
			t.Fatalf("the folder is not the durable state:%s", x.describe())
		}
		if loss.Bytes > 0 && loss.Names > 0 {
			lossy++
		}
	}
	if lossy < trials/4 {
		t.Errorf("only %d cuts lost both bytes and names", lossy)
	}
}

func TestAnImageIsWhatACutWouldLeave(t *testing.T) {
	dir, made := t.TempDir(), 0
	first := testenv.Seed(t) << 12
	for i := range uint64(trials) {
		x := newTrial(t, dir, first+i)
		x.calls(40)
		image, _, err := x.model.Image(x.data, 1<<30)
		tree, disks := x.oracle.tree(0), map[*object][]byte{}
		for _, o := range tree {
			disks[o] = o.disk
		}
		x.run(20)
		_, failure := x.model.Cut(cluster.PowerCut{})
		x.must(failure)
		if !x.matches(x.oracle.tree(0), isDurable) {
			t.Fatalf("taking an image changed what a later cut left:%s", x.describe())
		}
		if err != nil { // a synchronous write was still running
			continue
		}
		made++
		x.must(errors.Join(os.RemoveAll(x.data), os.Mkdir(x.data, 0o777), image.Write(x.data)))
		if !x.matches(tree, func(o *object, got []byte) bool { return bytes.Equal(got, disks[o]) }) {
			t.Fatalf("the image is not the durable state after 40 calls of %q", x.log)
		}
	}
	if made < trials/2 {
		t.Errorf("only %d images were made", made)
	}
}

func TestAPartialCutLeavesWhatADiskCould(t *testing.T) {
	for keep, unit := range map[cluster.Keep]int{cluster.KeepRandom: pageSize, cluster.KeepTorn: sectorSize} {
		dir, between, torn := t.TempDir(), 0, 0
		first := testenv.Seed(t) << 12
		for i := range uint64(trials) {
			seed := first + i
			x := newTrial(t, dir, seed)
			x.run(60)
			_, err := x.model.Cut(cluster.PowerCut{Keep: keep, Seed: seed})
			x.must(err)
			if !x.isPossible(unit) {
				t.Fatalf("no disk could leave this folder, with pieces of %d bytes:%s", unit, x.describe())
			}
			isLatest := func(o *object, got []byte) bool { return bytes.Equal(got, o.content()) }
			if !x.matches(x.oracle.tree(0), isDurable) && !x.matches(x.oracle.present(), isLatest) {
				between++
			}
			if !x.isPossible(pageSize) {
				torn++
			}
		}
		if between < trials/4 || keep == cluster.KeepTorn && torn < trials/10 {
			t.Errorf("with pieces of %d bytes, %d cuts kept some and lost some, and %d tore a page", unit, between, torn)
		}
	}
}

func (x *trial) isPossible(unit int) bool {
	for steps := range x.oracle.steps {
		if x.matches(x.oracle.tree(steps), func(o *object, got []byte) bool { return o.couldLeave(got, unit) }) {
			return true
		}
	}
	return false
}

func TestADetachedDiskLosesAllThatFollows(t *testing.T) {
	dir := t.TempDir()
	first := testenv.Seed(t) << 12
	for i := range uint64(trials / 3) {
		seed := first + i
		x := newTrial(t, dir, seed)
		x.calls(40)
		x.model.Detach()
		tree, disks := x.oracle.tree(0), map[*object][]byte{}
		for _, o := range tree {
			disks[o] = o.disk
		}
		x.calls(30)
		x.close()
		_, err := x.model.Cut(cluster.PowerCut{})
		x.must(err)
		if !x.matches(tree, func(o *object, got []byte) bool { return bytes.Equal(got, disks[o]) }) {
			t.Fatalf("the folder is not as it was durable after 40 calls of %q", x.log)
		}
	}
}

func TestExt4KeepsTheNamesFromBeforeAnySync(t *testing.T) {
	for _, asExt4 := range []bool{false, true} {
		x := newTrial(t, t.TempDir(), 0)
		for _, name := range []string{"before", "after"} {
			x.model.Create(1, x.at(name))
			x.must(os.WriteFile(x.at(name), nil, 0o666))
			if name == "before" {
				x.model.Sync(x.at(name), Whole)
			}
			x.model.Returned(1)
		}
		loss, err := x.model.Cut(cluster.PowerCut{Ext4Folders: asExt4})
		x.must(err)
		left, _ := fs.Glob(os.DirFS(x.data), "*")
		want := map[bool]string{false: "[] [before] 2", true: "[before] [] 1"}[asExt4]
		if got := fmt.Sprint(left, loss.KeptByExt4, loss.Names); got != want {
			t.Errorf("as ext4: %t; the files left, the names that ext4 keeps and the count undone are %s, want %s", asExt4, got, want)
		}
	}
}

func TestTheCostFollowsTheBytesWritten(t *testing.T) {
	x := newTrial(t, t.TempDir(), 0)
	const huge = 1 << 36 // sparse, and far too much to copy
	big, err := os.Create(x.at("big"))
	x.must(err)
	defer big.Close()
	x.must(big.Truncate(huge))

	x.model.Write(1, x.at("big"), "big", Write{Offset: huge / 2, Length: 3})
	_, err = big.WriteAt([]byte("new"), huge/2)
	x.must(err)
	x.model.Map(x.at("big"), "big")
	x.model.Sync(x.at("big"), RangeAt(0, huge/4))
	x.model.Write(1, x.at("big"), "big", Write{Kind: Truncate})
	x.model.Returned(1)
	x.model.Change(1, x.at("big"))
	x.must(os.Remove(x.at("big")))
	loss, err := x.model.Cut(cluster.PowerCut{})
	x.must(err)

	info, err := os.Stat(x.at("big"))
	x.must(err)
	if info.Size() != huge || loss.Bytes != 3 || loss.Names != 1 {
		t.Errorf("size %d after a loss of %+v; want three bytes and one name put back", info.Size(), loss)
	}
}

func TestTwoThreadsThatShareAPositionAreBothUndone(t *testing.T) {
	x := newTrial(t, t.TempDir(), 0)
	old := bytes.Repeat([]byte("o"), 4*pageSize)
	x.must(os.WriteFile(x.at("f"), old, 0o666))
	for thread := range Thread(3) {
		x.model.Write(thread, x.at("f"), "f", Write{Kind: AtPosition, Length: pageSize})
	}
	x.must(os.WriteFile(x.at("f"), append(make([]byte, 3*pageSize), old[:pageSize]...), 0o666))
	_, err := x.model.Cut(cluster.PowerCut{})
	x.must(err)
	if got, _ := os.ReadFile(x.at("f")); !bytes.Equal(got, old) {
		t.Error("a later thread's write outlived the cut")
	}
}

// BenchmarkUnsyncedFiles reports how much longer ten times the files take. Each is
// written by a thread of its own, and the sync of another folder follows each.
func BenchmarkUnsyncedFiles(b *testing.B) {
	took := map[int]time.Duration{}
	for b.Loop() {
		for _, files := range []int{400, 4000} {
			data := b.TempDir()
			m, began := New(data+".stash"), time.Now()
			err := os.Mkdir(data+"/synced", 0o777)
			for i := range files {
				for _, name := range []string{fmt.Sprint(data, "/", i), fmt.Sprint(data, "/synced/", i)} {
					m.Create(Thread(i), name)
					err = errors.Join(err, os.WriteFile(name, nil, 0o666))
					m.Returned(Thread(i))
					m.Write(Thread(i), name, name, Write{Length: 1})
					err = errors.Join(err, os.WriteFile(name, []byte("x"), 0o666))
				}
				m.Sync(data+"/synced", Whole)
			}
			loss, failure := m.Cut(cluster.PowerCut{})
			took[files] += time.Since(began)
			if errors.Join(err, failure) != nil || loss.Names != files {
				b.Fatal(err, failure, loss.Names)
			}
		}
	}
	b.ReportMetric(float64(took[4000])/float64(took[400]), "times")
}
