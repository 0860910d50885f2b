package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var codeBlock = regexp.MustCompile("(?s)```(yaml|sh)\n(.*?)```")

// TestTutorial follows docs/tutorial.md. It saves each YAML block that begins with
// a file's name, and runs each command. Other YAML must be in the shrunk scenario.
func TestTutorial(t *testing.T) {
	needMaven(t)
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	dir, shrunk := t.TempDir(), false
	for _, block := range codeBlock.FindAllStringSubmatch(string(page), -1) {
		language, text := block[1], block[2]
		first, _, _ := strings.Cut(text, "\n")
		name, named := strings.CutPrefix(first, "# ")
		switch {
		case language == "sh":
			for line := range strings.Lines(text) {
				runTutorialLine(t, dir, strings.TrimSpace(line))
			}
		case named:
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		default:
			bug, _ := os.ReadFile(filepath.Join(dir, "bug.yaml"))
			shrunk = strings.Contains(string(bug), text)
			t.Logf("bug.yaml:\n%s", bug)
		}
	}
	if !shrunk {
		t.Error("the tutorial did not end with the steps that it shows")
	}
}

func runTutorialLine(t *testing.T, dir, line string) {
	_, want, _ := strings.Cut(line, "# exits ")
	cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
	cmd.Dir = dir
	out, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); strconv.Itoa(got) != want {
		t.Fatalf("%s\nexited %d:\n%s", line, got, out)
	}
}
