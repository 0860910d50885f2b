package nemesis

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/history"
)

// folder is a cluster whose one node has a data folder, and runs nothing.
type folder struct {
	cluster.Cluster
	node cluster.Node
}

func (f folder) Node(string) cluster.Node { return f.node }

type files map[string]string

func (want files) write(t *testing.T) string {
	dir := t.TempDir()
	for name, content := range want {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (want files) expect(t *testing.T, dir string) {
	t.Helper()
	got := files{}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		content, _ := os.ReadFile(filepath.Join(dir, e.Name()))
		got[e.Name()] = string(content)
	}
	if !maps.Equal(got, want) {
		t.Errorf("the folder has %q; want %q", got, want)
	}
}

func nemesisIn(t *testing.T, dir string) *Nemesis {
	recorder, err := history.NewRecorder(io.Discard, history.Header{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { recorder.Close() })
	sandbox, err := process.New().Open(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { sandbox.Close(context.Background()) })
	node, err := sandbox.Add(t.Context(), cluster.NodeSpec{Name: "n", Data: dir, Log: filepath.Join(t.TempDir(), "log")})
	if err != nil {
		t.Fatal(err)
	}
	return New(folder{node: node}, recorder)
}

func step(text string) Order {
	words := strings.Fields(text)
	o := Order{Verb: words[0], Node: "n"}
	for _, word := range words[1:] {
		name, value, _ := strings.Cut(word, "=")
		if i := slices.IndexFunc(pickParams, func(p cluster.Param) bool { return p.Name == name }); i >= 0 {
			parsed, _ := pickParams[i].Parse(value)
			o.Params = append(o.Params, parsed)
		} else {
			o.Args = append(o.Args, word)
		}
	}
	return o
}

func TestFileFaultsTakeTheHighestNumber(t *testing.T) {
	before := files{"9.sst": "nine", "010.sst": "ten!", "11.log": "log"}
	for text, change := range map[string]func(files){
		"remove *.sst":            func(f files) { delete(f, "010.sst") },
		"hide *.sst":              func(f files) { delete(f, "010.sst"); f["010.sst.hidden"] = "ten!" },
		"truncate *.sst":          func(f files) { f["010.sst"] = "te" },
		"corrupt *.sst":           func(f files) { f["010.sst"] = "\x00\x00\x00\x00" },
		"remove *.sst nth=2":      func(f files) { delete(f, "9.sst") },
		"truncate *.sst all=true": func(f files) { f["010.sst"], f["9.sst"] = "te", "ni" },
		"hide *.sst all=true": func(f files) {
			delete(f, "9.sst")
			delete(f, "010.sst")
			f["9.sst.hidden"], f["010.sst.hidden"] = "nine", "ten!"
		},
		"wipe":         func(f files) { clear(f) },
		"plant 12.sst": func(f files) { f["12.sst"] = "" },
	} {
		t.Run(text, func(t *testing.T) {
			dir, after := before.write(t), maps.Clone(before)
			n := nemesisIn(t, dir)
			if err := n.Apply(t.Context(), step(text)); err != nil {
				t.Fatal(err)
			}
			change(after)
			after.expect(t, dir)
			if err := n.Heal(t.Context()); err != nil {
				t.Fatal(err)
			}
			undone := strings.HasPrefix(text, "hide") || strings.HasPrefix(text, "plant")
			if undone {
				after = before
			}
			after.expect(t, dir)
			if n.Watch()() == undone {
				t.Errorf("after heal, in force is %v", undone)
			}
		})
	}
}

func TestUnhideKeepsANewerFile(t *testing.T) {
	dir := files{"CURRENT": "old"}.write(t)
	n := nemesisIn(t, dir)
	err := errors.Join(n.Apply(t.Context(), step("hide CURRENT")),
		os.WriteFile(filepath.Join(dir, "CURRENT"), []byte("new"), 0o666), n.Heal(t.Context()))
	if err != nil {
		t.Fatal(err)
	}
	files{"CURRENT": "new"}.expect(t, dir)
}

func TestUndoingCopesWithWhatTheNodeDidToTheFile(t *testing.T) {
	write := func(content string) func(string) error {
		return func(path string) error { return os.WriteFile(path, []byte(content), 0o666) }
	}
	for _, c := range []struct {
		step, file string
		node       func(path string) error
		want       files
	}{
		{"plant 2.log", "2.log", write("its own"), files{"1.log": "old", "2.log": "its own"}},
		{"plant 2.log", "2.log", write(""), files{"1.log": "old", "2.log": ""}},
		{"plant 2.log", "2.log", os.Remove, files{"1.log": "old"}},
		{"hide 1.log", "1.log.hidden", os.Remove, files{}},
	} {
		dir := files{"1.log": "old"}.write(t)
		n := nemesisIn(t, dir)
		if err := errors.Join(n.Apply(t.Context(), step(c.step)), c.node(filepath.Join(dir, c.file)), n.Heal(t.Context())); err != nil {
			t.Fatal(c.step, err)
		}
		c.want.expect(t, dir)
	}
}

func TestWipeOfOneFolderLeavesTheRest(t *testing.T) {
	dir := files{"keep": "me"}.write(t)
	if err := os.MkdirAll(filepath.Join(dir, "raft", "00001"), 0o777); err != nil {
		t.Fatal(err)
	}
	n := nemesisIn(t, dir)
	if err := errors.Join(n.Apply(t.Context(), step("wipe raft/")), os.Remove(filepath.Join(dir, "raft"))); err != nil {
		t.Fatal(err)
	}
	files{"keep": "me"}.expect(t, dir)
	for _, text := range []string{"wipe raft", "remove * nth=2"} {
		if n.Apply(t.Context(), step(text)) == nil {
			t.Errorf("%s landed on nothing", text)
		}
	}
	for _, text := range []string{"wipe ..", "wipe /", "remove * nth=2 all=true"} {
		if Check(step(text)) == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}

func TestNoLinkLeadsOutOfTheFolder(t *testing.T) {
	precious := files{"1.sst": "precious"}
	outside, dir := precious.write(t), t.TempDir()
	if err := errors.Join(os.Symlink(outside, filepath.Join(dir, "out")), os.Symlink(filepath.Join(outside, "1.sst"), filepath.Join(dir, "2.sst")),
		os.Symlink(filepath.Join(outside, "new"), filepath.Join(dir, "dangling"))); err != nil {
		t.Fatal(err)
	}
	texts := []string{"plant out/new", "plant dangling", "wipe out"}
	for _, verb := range []string{"remove", "hide", "truncate", "corrupt"} {
		texts = append(texts, verb+" *.sst", verb+" out/1.sst", verb+" */*.sst")
	}
	for _, text := range texts {
		if nemesisIn(t, dir).Apply(t.Context(), step(text)) == nil {
			t.Errorf("%s landed", text)
		}
	}
	precious.expect(t, outside)
}
