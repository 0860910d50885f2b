package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/stalemate-dev/stalemate"

// outsideModule copies testdata/kv into a module of its own, which depends on this
// checkout. It requires the same versions of all else, so it builds offline.
func outsideModule(t *testing.T) (dir string) {
	dir = t.TempDir()
	checkout, errAbs := filepath.Abs("..")
	mod, errMod := os.ReadFile("../go.mod")
	sum, errSum := os.ReadFile("../go.sum")
	text := strings.Replace(string(mod), module, "example.com/kvtest", 1) +
		"\nrequire " + module + " v0.0.0\nreplace " + module + ` => "` + checkout + `"` + "\n"
	if err := errors.Join(
		errAbs, errMod, errSum, os.CopyFS(dir, os.DirFS("testdata/kv")),
		os.WriteFile(filepath.Join(dir, "go.mod"), []byte(text), 0o666), os.WriteFile(filepath.Join(dir, "go.sum"), sum, 0o666),
	); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestATeamsOwnBinary(t *testing.T) {
	dir := outsideModule(t)
	// expect runs a shell command, whose output must match a regular expression.
	expect := func(status int, command, pattern string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
		out, _ := cmd.CombinedOutput()
		if got := cmd.ProcessState.ExitCode(); got != status || !regexp.MustCompile(pattern).Match(out) {
			t.Fatalf("%s: exit %d; want %d and %q in:\n%s", command, got, status, pattern, out)
		}
	}
	expect(0, "go build -buildvcs=false -o bin/kvtest .", "^$")
	expect(0, "go test -vet=off .", "^ok")

	expect(0, "bin/kvtest --help", `(?s)kvtest - .*kvtest run kv/churn`)
	expect(1, "for c in run explore shrink verbs; do bin/kvtest $c --help; done | grep -i 'stalemate\\|rocksdb'", "^$")
	expect(0, "bin/kvtest completion bash", `-F _kvtest kvtest\n`)
	expect(0, "bin/kvtest list", `^kv/churn +Keys are written.*\n$`)
	expect(0, "bin/kvtest verbs kv", `operation +delete NODE KEY +deletes a key`)
	expect(2, "bin/kvtest run", `usage: kvtest run`)
	expect(2, "bin/kvtest run rocksdb/chaos", `unknown scenario`)
	expect(2, "bin/kvtest run kv/churn --image debian", `--image needs`)

	expect(0, "bin/kvtest run kv/churn --release 1.0.1 --json", `"verdict":"held".*"stalemate":"v0.0.0"`)
	expect(1, "bin/kvtest run kv/churn --release 1.0.0,1.0.1 --out both", `(?s)not linearizable on store.*2 runs: 1 held, 1 violated`)
	const fourSteps = `- put store k\s+- get store k\s+- delete store k\s+- get store k\s`
	expect(0, "bin/kvtest shrink both/*1.0.0* --out bug.yaml", `steps:\s+`+fourSteps)
	expect(1, "bin/kvtest run bug.yaml", "violated")
	expect(0, "bin/kvtest run bug.yaml --release 1.0.1", "held")
	expect(1, "bin/kvtest explore kv --cases 20 --jobs 1 --seed 1", fourSteps)
	expect(0, "bin/kvtest explore kv --cases 20 --jobs 1 --seed 1 --release 1.0.1", "20 cases.* 0 failing")
}
