package worker

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// Whatever is done to a folder between updates, diff finds the copy the same.
func TestTheCopyFollowsTheFolder(t *testing.T) {
	from, home := t.TempDir(), copyAt{path: filepath.Join(t.TempDir(), "out")}
	defer home.close()
	random, m := testenv.Random(t), mirror{root: from, send: home.apply}
	for round := range 60 {
		for range 4 {
			dir := filepath.Join(from, fmt.Sprint(random.IntN(2)))
			text := bytes.Repeat([]byte{byte('a' + round%26)}, []int{0, 10, 100, chunkSize + 1}[random.IntN(4)])
			_ = os.MkdirAll(dir, 0o777)
			history, _ := os.OpenFile(filepath.Join(dir, "history.jsonl"), os.O_RDWR|os.O_CREATE, 0o666)
			switch info, _ := history.Stat(); random.IntN(6) {
			case 0:
				_ = os.RemoveAll(dir)
				_ = m.update()
			case 1:
				_ = os.WriteFile(filepath.Join(dir, "result.json"), text, 0o666)
			case 2:
				_, _ = history.WriteAt(text[:min(len(text), 10)], 0)
			case 3:
				_ = os.Symlink("history.jsonl", filepath.Join(dir, "link"))
			default:
				_, _ = history.WriteAt(text, info.Size())
			}
			history.Close()
			// The kernel's clock for files is coarser than this test.
			for _, name := range []string{"history.jsonl", "result.json"} {
				_ = os.Chtimes(filepath.Join(dir, name), time.Now(), time.Now())
			}
		}
		if err := m.update(); err != nil {
			t.Fatal(err)
		}
		if out, err := exec.CommandContext(t.Context(), "diff", "-rq", "--no-dereference", from, home.path).CombinedOutput(); err != nil {
			t.Fatalf("round %d: %s", round, out)
		}
	}
}

func TestNoChangeLeavesTheFolder(t *testing.T) {
	outside := t.TempDir()
	home := copyAt{path: filepath.Join(outside, "out")}
	defer home.close()
	if err := home.apply(change{Name: "up", Link: outside}); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"../x", "up/x", filepath.Join(outside, "x")} {
		if home.apply(change{Name: name, Data: []byte("x")}) == nil {
			t.Errorf("%s was written", name)
		}
	}
}
