package corpus

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/coverage"
	"github.com/stalemate-dev/stalemate/internal/tree"
	"github.com/stalemate-dev/stalemate/workflows/internal/generate"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
)

// newCorpus has cases of which about one in thirty flushes.
func newCorpus(t *testing.T, seed int64, dir string) *Corpus {
	t.Helper()
	rules := grammar.Grammar{Verbs: script.NewVerbs([]cluster.Verb{{Name: "put", Operands: cluster.KeyValue}, {Name: "flush"}}, cluster.Layout{})}
	generator, err := generate.New(&tree.Node{Kind: tree.Map}, cluster.Space{Themes: []cluster.Theme{{
		Weight: 1, Length: 12, Pools: []cluster.Pool{{Name: "key", Words: []cluster.Word{{Text: "x"}, {Text: "y"}, {Text: "z"}}}},
		Tunings: []cluster.Tuning{{Choices: []string{"cluster.rare=1"}, Share: 0.04}},
		Options: slices.Repeat([][]string{{"cluster.other=1"}}, 30),
		Moves:   []cluster.Move{{Step: "put n {key}", Weight: 1}, {Step: "flush n", Weight: 1, Needs: "cluster.rare"}},
	}}}, rules, nil)
	if err != nil {
		t.Fatal(err)
	}
	folder, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return New(generator, seed, folder)
}

// search runs 1,000 cases, says that the first few that flush reach something, and returns those that flush.
func search(t *testing.T, c *Corpus, reach coverage.Reach, failed bool) (flushing []string) {
	t.Helper()
	for n := range int64(1000) {
		text, reached := c.Case(n+1, generate.Steering{}).Tree().YAML(), coverage.Reach{}
		if strings.Contains(text, "flush") {
			flushing = append(flushing, text)
			if len(flushing) <= 3 {
				reached = reach
			}
		}
		if err := c.Note(n+1, reached, failed); err != nil {
			t.Fatal(err)
		}
	}
	return flushing
}

func TestASearchTurnsToWhatReachedSomething(t *testing.T) {
	for name, c := range map[string]struct {
		reach       coverage.Reach
		failed      bool
		least, most int
	}{
		"nothing":                     {coverage.Reach{}, false, 10, 70},
		"new code":                    {coverage.Reach{New: 5}, false, 200, 750},
		"new code, and a bug":         {coverage.Reach{New: 5}, true, 10, 70},
		"a function that is aimed at": {coverage.Reach{Aimed: []int{7}}, true, 450, 700},
	} {
		if n := len(search(t, newCorpus(t, 1, ""), c.reach, c.failed)); n < c.least || n > c.most {
			t.Errorf("when flushing reaches %s, %d cases of 1,000 flush", name, n)
		}
	}
}

func TestAFolderCarriesCasesToTheNextSearch(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "corpus")
	kept := search(t, newCorpus(t, 1, dir), coverage.Reach{New: 1}, false)[:3]
	if err := os.WriteFile(filepath.Join(dir, "notes.json"), []byte("mine"), 0o666); err != nil {
		t.Fatal(err)
	}
	next := newCorpus(t, 2, dir)
	for n := range int64(12) {
		text := next.Case(n+1, generate.Steering{}).Tree().YAML()
		kept = slices.DeleteFunc(kept, func(old string) bool { return old == text })
	}
	if len(kept) > 0 {
		t.Errorf("the next search does not begin with these cases:\n%s", kept)
	}
	damaged := filepath.Join(dir, "case-0123456789abcdef.json")
	if err := os.WriteFile(damaged, []byte("{"), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), damaged) {
		t.Errorf("a damaged case gives the error %v", err)
	}
}
