package coverage

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/ebitengine/purego"

	"github.com/stalemate-dev/stalemate/internal/machinecode"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

const source = `
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
static volatile int sum;
template <int N> void chain() { if (sum >= 0) chain<N - 1>(); }
template <> void chain<0>() { __sync_fetch_and_add(&sum, 1); }
static void *work(void *) { chain<100>(); return 0; }
extern "C" {
int threads() {
  pthread_t all[8];
  for (auto &t : all) pthread_create(&t, 0, work, 0);
  for (auto &t : all) pthread_join(t, 0);
  return sum;
}
int throws() { try { throw 7; } catch (int n) { return n; } }
int killed() { return raise(SIGKILL); }
int illegal() { __builtin_trap(); }
int faults() { return *(volatile int *)8; }
int overwrites() { return *(volatile char *)throws = 0; }
int aborts() { abort(); }
int breaks() { asm("int3"); return 0; }
}
`

// TestMain also serves as the measured process, which calls one function of a library.
func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "call" {
		os.Exit(m.Run())
	}
	handle, err := purego.Dlopen(os.Args[2], purego.RTLD_LAZY)
	if err == nil {
		err = Arm(os.Args[2])
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	var function func() int32
	purego.RegisterLibFunc(&function, handle, os.Args[3])
	fmt.Println(function())
}

// call returns the first line that a process printed, and how it ended.
func call(path, function string, env ...string) string {
	cmd := exec.Command(os.Args[0], "call", path, function)
	cmd.Env = append(os.Environ(), env...)
	out, _ := cmd.CombinedOutput()
	first, _, _ := strings.Cut(string(out), "\n")
	return fmt.Sprint(first, "; ", cmd.ProcessState)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// start builds the library, and returns it with a map of it and a lane.
func start(t *testing.T) (path string, library *machinecode.Library, m *Map, lane *Lane) {
	t.Helper()
	path = testenv.SharedLibrary(t, source, "-O0", "-s", "-pthread")
	library = must(machinecode.Read(path))
	m = must(New(library, t.TempDir()))
	t.Cleanup(func() { m.Close() })
	return path, library, m, must(m.NewLane())
}

func TestAProcessDoesWhatItDoesUnmeasuredAndWhatItReachedOutlivesIt(t *testing.T) {
	path, _, m, lane := start(t)
	for _, function := range []string{"threads", "throws", "killed", "illegal", "faults", "overwrites", "aborts", "breaks"} {
		before := m.Totals()
		if got, want := call(path, function, lane.Variables()...), call(path, function); got != want {
			t.Errorf("%s ends with %q, and unmeasured with %q", function, got, want)
		}
		after, reach := m.Totals(), lane.Take()
		if after.FunctionsReached == before.FunctionsReached || reach.New != after.BlocksReached-before.BlocksReached {
			t.Errorf("%s took the totals from %+v to %+v, and its lane has %+v", function, before, after, reach)
		}
	}
}

func TestABlockIsNewOnlyInTheLaneThatReachesItFirst(t *testing.T) {
	path, _, m, first := start(t)
	second := must(m.NewLane())
	call(path, "threads", first.Variables()...)
	call(path, "threads", second.Variables()...)
	if a, b := first.Take(), second.Take(); a.New < 300 || b.New != 0 {
		t.Errorf("the lanes have %+v and %+v", a, b)
	}
}

func TestAWatchedFunctionCountsOnlyInACaseThatIsNotSpoiled(t *testing.T) {
	path, library, m, lane := start(t)
	every := map[int]bool{}
	for i := range library.Functions {
		every[i] = true
	}
	m.Watch(every)
	call(path, "throws", lane.Variables()...)
	lane.Spoil()
	spoiled := lane.Take()
	function := slices.IndexFunc(slices.Sorted(maps.Keys(every)), func(i int) bool { sound, all := m.Reached(i); return sound == 0 && all > 1 })
	if spoiled.Aimed != nil || function < 0 {
		t.Fatalf("a spoiled case reached %+v, and function %d", spoiled, function)
	}
	for n := range aimedCases + 1 {
		call(path, "throws", lane.Variables()...)
		if reach := lane.Take(); slices.Contains(reach.Aimed, function) != (n < aimedCases) || reach.New != 0 {
			t.Errorf("case %d reached %+v", n, reach)
		}
	}
	if sound, all := m.Reached(function); sound != all {
		t.Errorf("%d of the %d blocks that ran count", sound, all)
	}
	m.Aim()
	call(path, "throws", lane.Variables()...)
	if reach := lane.Take(); !slices.Contains(reach.Aimed, function) {
		t.Errorf("once it is aimed at again, a case reached %+v", reach)
	}
}

func TestALibraryThatWasRebuiltIsRefused(t *testing.T) {
	path, _, _, lane := start(t)
	if err := os.WriteFile(path, append(must(os.ReadFile(path)), 0), 0o666); err != nil {
		t.Fatal(err)
	}
	if got := call(path, "throws", lane.Variables()...); !strings.Contains(got, "has changed") {
		t.Errorf("the process ends with %q", got)
	}
}
