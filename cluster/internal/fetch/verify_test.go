package fetch

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

func TestADamagedEntryIsMadeAgain(t *testing.T) {
	var jar bytes.Buffer
	if err := zip.NewWriter(&jar).Close(); err != nil {
		t.Fatal(err)
	}
	cut := func(file string) error { return os.Truncate(file, 10) }
	zero := func(file string) error {
		return errors.Join(os.WriteFile(file, make([]byte, jar.Len()), 0o666), os.Chtimes(file, time.Time{}, time.Unix(1, 0)))
	}
	touch := func(file string) error { return os.Chtimes(file, time.Time{}, time.Unix(1, 0)) }
	for name, c := range map[string]struct {
		change     func(file string) error
		noManifest bool
		damaged    bool
	}{
		"touched": {touch, false, false}, "cut": {cut, false, true}, "zeroed": {zero, false, true}, "removed": {os.Remove, false, true},
		"older, touched": {touch, true, false}, "older, cut": {cut, true, true}, "older, removed": {os.Remove, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("STALEMATE_CACHE", t.TempDir())
			fills := 0
			ensure := func() string {
				dir, err := Ensure(t.Context(), "a/1.0.0", testenv.Quiet{}, func(dir string) error {
					fills++
					return os.WriteFile(filepath.Join(dir, "a.jar"), jar.Bytes(), 0o666)
				})
				if err != nil {
					t.Fatal(err)
				}
				return dir
			}
			dir := ensure()
			err := c.change(filepath.Join(dir, "a.jar"))
			if c.noManifest {
				err = errors.Join(err, os.Remove(filepath.Join(dir, manifestName)))
			}
			if err != nil {
				t.Fatal(err)
			}
			if lines := DiagnoseDamage("A", "a", ""); (len(lines) == 1 && !lines[0].OK) != c.damaged {
				t.Errorf("the diagnosis is %v", lines)
			}
			ensure()
			if (fills == 2) != c.damaged || !Cached("a/1.0.0") {
				t.Errorf("filled %d times, and cached is %t", fills, Cached("a/1.0.0"))
			}
		})
	}
}

func TestAnUnpublishedReleaseGetsItsNeighbours(t *testing.T) {
	list := func() ([]string, error) { return []string{"10.2.1", "10.10.1", "11.0.4", "9.11.2", "9.4.0"}, nil }
	for release, want := range map[string]string{
		"10.3.0": "nearest to it: 9.11.2, 10.2.1, 10.10.1, 11.0.4",
		"12.0.0": "nearest to it: 10.10.1, 11.0.4",
		"10.2.1": errNotFound.Error(), // what is missing is something else
	} {
		if err := ExplainMissing(errNotFound, "A", release, list); !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%s gave %q; want %q", release, err, want)
		}
	}
}
