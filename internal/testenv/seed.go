package testenv

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

const (
	nightlyVariable = "STALEMATE_TEST_NIGHTLY"
	seedVariable    = "STALEMATE_TEST_SEED"
)

func isNight() bool { return os.Getenv(nightlyVariable) != "" }

// Nightly skips a test that is too long to run on every change, unless STALEMATE_TEST_NIGHTLY is set.
func Nightly(t testing.TB) {
	t.Helper()
	if !isNight() {
		t.Skipf("this test runs at night; set %s=1 to run it now", nightlyVariable)
	}
}

// ByNight returns usual, or atNight if STALEMATE_TEST_NIGHTLY is set. It suits a count of repeats.
func ByNight[T any](usual, atNight T) T {
	if isNight() {
		return atNight
	}
	return usual
}

// Seed returns the seed of a property test. It is 1, so that a change fails only for its own faults,
// except at night, when it is fresh. STALEMATE_TEST_SEED overrides both, and a failing test prints it.
//
// A test that bounds a rate, such as that of false alarms, must keep a constant seed instead:
// some seeds would fail it by chance.
func Seed(t testing.TB) uint64 {
	t.Helper()
	seed, err := processSeed()
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("to repeat this test, set %s=%d", seedVariable, seed)
	return seed
}

var processSeed = sync.OnceValues(chooseSeed)

func chooseSeed() (uint64, error) {
	text := os.Getenv(seedVariable)
	if text == "" {
		return ByNight(1, 1+rand.Uint64N(1<<48)), nil
	}
	// To rapid, a seed of 0 means a random one.
	seed, err := strconv.ParseUint(text, 10, 64)
	if err != nil || seed == 0 {
		return 0, fmt.Errorf("%s must be a positive whole number, not %q", seedVariable, text)
	}
	return seed, nil
}

// Random returns a generator that starts from Seed.
func Random(t testing.TB) *rand.Rand {
	t.Helper()
	return rand.New(rand.NewPCG(Seed(t), 1))
}

var seedRapid sync.Once

// Property is rapid.Check, starting from Seed. The flag -rapid.seed, which rapid suggests after a failure, still works.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	seed := Seed(t)
	seedRapid.Do(func() {
		_ = flag.Set("rapid.nofailfile", "true")
		if flag.Lookup("rapid.seed").Value.String() == "0" {
			_ = flag.Set("rapid.seed", strconv.FormatUint(seed, 10))
		}
	})
	rapid.Check(t, property)
}
