package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"stalemate": main})
}

func needMaven(t *testing.T) {
	_, err := exec.LookPath("mvn")
	testenv.Need(t, err)
}

// TestScripts runs the binary as a user would. "status N COMMAND..." runs a
// command that must exit with N.
func TestScripts(t *testing.T) {
	needMaven(t)
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			// The user's own cache and Maven settings, so that releases are fetched once.
			env.Setenv("STALEMATE_CACHE", filepath.Join(cache, "stalemate"))
			for _, name := range []string{"STALEMATE_CACHE", "HOME", "JAVA_HOME", "MAVEN_OPTS", "DOCKER_HOST"} {
				if value := os.Getenv(name); value != "" {
					env.Setenv(name, value)
				}
			}
			binary, err := exec.LookPath("stalemate")
			env.Setenv("BIN", filepath.Dir(binary))
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				got := 0
				err := ts.Exec(args[1], args[2:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); ok {
					got = exit.ExitCode()
				} else {
					ts.Check(err)
				}
				if strconv.Itoa(got) != args[0] {
					ts.Fatalf("exit status %d; want %s", got, args[0])
				}
			},
		},
	})
}
