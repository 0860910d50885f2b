package nemesis

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// folder is a cluster whose one node is nothing but a data folder.
type folder struct {
	cluster.Cluster
	dir string
}

type folderNode struct {
	cluster.Node
	dir string
}

func (f folder) Node(string) cluster.Node { return folderNode{dir: f.dir} }

func (n folderNode) Data() string { return n.dir }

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
	return New(folder{dir: dir}, recorder)
}

func step(text string) Order {
	words := strings.Fields(text)
	return Order{Verb: words[0], Node: "n", Args: words[1:]}
}

func TestFileFaultsTakeTheHighestNumber(t *testing.T) {
	before := files{"9.sst": "nine", "010.sst": "ten!", "11.log": "log"}
	for text, change := range map[string]func(files){
		"remove *.sst":   func(f files) { delete(f, "010.sst") },
		"hide *.sst":     func(f files) { delete(f, "010.sst"); f["010.sst.hidden"] = "ten!" },
		"truncate *.sst": func(f files) { f["010.sst"] = "te" },
		"corrupt *.sst":  func(f files) { f["010.sst"] = "\x00\x00\x00\x00" },
		"plant 12.sst":   func(f files) { f["12.sst"] = "" },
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
			if after.expect(t, dir); n.Watch()() == undone {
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

func TestNoLinkLeadsOutOfTheFolder(t *testing.T) {
	precious := files{"1.sst": "precious"}
	outside, dir := precious.write(t), t.TempDir()
	if err := errors.Join(os.Symlink(outside, filepath.Join(dir, "out")), os.Symlink(filepath.Join(outside, "1.sst"), filepath.Join(dir, "2.sst")),
		os.Symlink(filepath.Join(outside, "new"), filepath.Join(dir, "dangling"))); err != nil {
		t.Fatal(err)
	}
	texts := []string{"plant out/new", "plant dangling"}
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
