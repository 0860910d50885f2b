package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestVariants(t *testing.T) {
	for vary, want := range map[string]string{
		"a=[1, 2]|b.c=[x, {y: 1}]": "a=1 b.c=x; a=1 b.c={y: 1}; a=2 b.c=x; a=2 b.c={y: 1}",
		"release=[11.10, 11.10]":   "release=11.10; release=11.10 #2",
		"a=1":                      "write --vary",
		"a=[]":                     "write --vary",
		"[1]":                      "write --vary",
		"a=[1":                     "not valid YAML",
		"a=[1]|A=[2]":              "twice",
		"a=[1,2,3,4,5,6,7,8]|b=[1,2,3,4,5,6,7,8,9]": "the limit is 64",
	} {
		variants, err := Variants(strings.Split(vary, "|"))
		var names []string
		for _, v := range variants {
			names = append(names, v.Name)
		}
		if got := strings.Join(names, "; "); got != want && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %q and %v, want %q", vary, got, err, want)
		}
	}
}

func TestOverridingAStepsParameter(t *testing.T) {
	const text = "steps:\n- load p keys=1\n- repeat: 2\n  steps: [start register keys=1]\n- start catch-up name=slow\n- start catch-up Every=1s\n"
	for override, want := range map[string]string{
		"steps.load.keys=5":            "[load p keys=5 start register keys=1 ",
		"steps.*.keys=5":               "[load p keys=5 start register keys=5 start catch-up name=slow start catch-up Every=1s]",
		"Steps.Slow.every=2s":          "name=slow every=2s start catch-up Every=1s]",
		"steps.catch-up.every=2s":      "name=slow every=2s start catch-up every=2s]",
		"steps.register.read_rate=max": "start register keys=1 read-rate=max",
		"steps.1.repeat=3":             "[load p keys=1 ",
		"steps.regster.keys=1":         `did you mean "register"`,
		"steps.*.rate=1":               "no step has rate=",
		"steps.load.keys=[1]":          "write steps.NAME.PARAMETER=VALUE",
	} {
		s, err := Parse(Source{Name: "my.yaml", Text: text}, []string{override})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(s.Draft().Lines())
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", override, got, want)
		}
	}
}

func TestStoredScenariosThatDifferReadDifferently(t *testing.T) {
	read := func(options, lastStep string) string {
		dir := t.TempDir()
		text := "seed: 1\ncluster: {options-file: files/0-OPTIONS}\nsteps:\n" + strings.Repeat("- sleep 1s\n", 500) + "- " + lastStep
		_ = os.Mkdir(filepath.Join(dir, FilesFolder), 0o777)
		_ = os.WriteFile(filepath.Join(dir, FilesFolder, "0-OPTIONS"), []byte(options), 0o666)
		_ = os.WriteFile(filepath.Join(dir, "s.yaml"), []byte(text), 0o666)
		s, err := ReadStored(filepath.Join(dir, "s.yaml"))
		if err != nil || len(s.Steps) > maxStoredLines+1 {
			t.Fatalf("%d lines, error %v", len(s.Steps), err)
		}
		return fmt.Sprint(s)
	}
	if first := read("a", "stop"); first != read("a", "stop") || first == read("b", "stop") || first == read("a", "heal") {
		t.Errorf("got %s", first)
	}
}
