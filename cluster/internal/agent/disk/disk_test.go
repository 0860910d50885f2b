package disk

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

// trial makes random calls on a real folder, and tells both the model and the oracle.
type trial struct {
	*testing.T
	random *rand.Rand
	data   string
	model  *Model
	oracle *oracle
	// open has a descriptor for every file, even one that has lost its names.
	open   []*os.File
	files  []*object
	thread Thread
	log    []string
}

func newTrial(t *testing.T, dir string, seed uint64) *trial {
	x := &trial{T: t, random: rand.New(rand.NewPCG(seed, 1)), data: filepath.Join(dir, "data"), oracle: newOracle()}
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
		x.note("sync file %d", i)
		x.model.Sync(pathOf(x.open[i]))
		x.oracle.sync(x.files[i])
		return
	}
	name, folder := x.pick(func(_ string, o *object) bool { return o.entries != nil })
	x.note("sync %s", name)
	x.model.Sync(x.at(name))
	x.oracle.sync(folder)
}

// race may have another thread sync between a call's announcement and its effect.
func (x *trial) race() {
	for x.random.IntN(3) == 0 {
		x.note("racing:")
		x.sync(-1)
	}
}

func (x *trial) write() {
	if len(x.files) == 0 {
		return
	}
	i := x.random.IntN(len(x.files))
	handle, file := x.open[i], x.files[i]
	content := slices.Clone(file.content())
	w := Write{Kind: WriteKind(x.random.IntN(5)), Offset: x.random.Int64N(3 * pageSize), Length: 1 + x.random.Int64N(2*pageSize)}
	fill := bytes.Repeat([]byte{byte(1 + x.random.IntN(255))}, int(w.Length))
	if w.Kind == Append {
		w.Offset = int64(len(content))
	}
	x.note("file %d: %+v", i, w)
	x.model.Write(x.thread, pathOf(handle), fmt.Sprint(i), w)
	x.race()
	content = append(content, make([]byte, max(0, w.end()-int64(len(content))))...)
	switch w.Kind {
	case Truncate:
		content = content[:w.Offset]
		x.must(handle.Truncate(w.Offset))
	case Allocate:
		clear(fill)
		fallthrough
	default:
		copy(content[w.Offset:], fill)
		_, err := handle.WriteAt(fill, w.Offset)
		x.must(err)
	}
	file.versions = append(file.versions, content)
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
			made = &object{versions: [][]byte{nil}}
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
	if delete(parent.entries, path.Base(from)); !remove {
		newParent.entries[path.Base(to)] = moved
	}
	if moved.entries != nil || parent != newParent {
		x.oracle.record(parent, newParent)
	} else {
		x.oracle.record()
	}
}

func (x *trial) run(calls int) {
	states := map[int64]string{}
	for range calls {
		x.thread = Thread(x.random.IntN(3))
		x.model.Returned(x.thread)
		switch n := x.random.IntN(12); {
		case n < 3:
			x.create()
		case n < 7:
			x.write()
		case n < 10:
			x.move(n == 9)
		default:
			x.sync(x.thread)
		}
		now := x.oracle.fingerprint()
		if before, seen := states[x.model.State()]; seen && before != now {
			x.Fatalf("two durable states have the number %d, after %q", x.model.State(), x.log)
		}
		states[x.model.State()] = now
	}
	for _, handle := range x.open {
		handle.Close()
	}
}

// matches reports whether the folder has the names of a tree, and files that pass a test.
func (x *trial) matches(tree map[string]*object, allowed func(*object, []byte) bool) bool {
	count, same, infos := 0, true, map[*object]fs.FileInfo{}
	x.must(fs.WalkDir(os.DirFS(x.data), ".", func(name string, e fs.DirEntry, err error) error {
		want := tree[name]
		if count++; err != nil || want == nil || e.IsDir() != (want.entries != nil) {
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

func isDurable(o *object, got []byte) bool { return bytes.Equal(got, o.versions[0]) }

const trials = 300

func TestACutLeavesExactlyWhatWasSynced(t *testing.T) {
	dir, lossy := t.TempDir(), 0
	for seed := range uint64(trials) {
		x := newTrial(t, dir, seed)
		x.run(40)
		loss, err := x.model.Cut(nil)
		x.must(err)
		if !x.matches(x.oracle.tree(0), isDurable) {
			t.Fatalf("the folder is not the durable state, after %q", x.log)
		}
		if loss.Bytes > 0 && loss.Names > 0 {
			lossy++
		}
	}
	if lossy < trials/4 {
		t.Errorf("only %d cuts lost both bytes and names", lossy)
	}
}

func TestARandomCutLeavesWhatADiskCould(t *testing.T) {
	dir, between := t.TempDir(), 0
	for seed := range uint64(trials) {
		x := newTrial(t, dir, seed)
		x.run(40)
		_, err := x.model.Cut(rand.New(rand.NewPCG(seed, 2)))
		x.must(err)
		possible := false
		for steps := 0; steps < len(x.oracle.steps) && !possible; steps++ {
			possible = x.matches(x.oracle.tree(steps), (*object).couldLeave)
		}
		if !possible {
			t.Fatalf("no disk could leave this folder, after %q", x.log)
		}
		isLatest := func(o *object, got []byte) bool { return bytes.Equal(got, o.content()) }
		if !x.matches(x.oracle.tree(0), isDurable) && !x.matches(x.oracle.present(), isLatest) {
			between++
		}
	}
	if between < trials/4 {
		t.Errorf("only %d cuts kept some and lost some", between)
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
	x.model.Change(1, x.at("big"))
	x.must(os.Remove(x.at("big")))
	loss, err := x.model.Cut(nil)
	x.must(err)

	info, err := os.Stat(x.at("big"))
	x.must(err)
	if info.Size() != huge || loss.Bytes != pageSize || loss.Names != 1 {
		t.Errorf("size %d after a loss of %+v; want one page and one name put back", info.Size(), loss)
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
	_, err := x.model.Cut(nil)
	x.must(err)
	if got, _ := os.ReadFile(x.at("f")); !bytes.Equal(got, old) {
		t.Error("a later thread's write outlived the cut")
	}
}
