package fetch

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

func TestAnEntryIsFilledOnceAndWhole(t *testing.T) {
	t.Setenv("STALEMATE_CACHE", t.TempDir())
	write := func(dir, name string) error { return os.WriteFile(filepath.Join(dir, name), nil, 0o666) }
	_, err := Ensure(t.Context(), "a/1", testenv.Quiet{}, func(dir string) error {
		return errors.Join(write(dir, "half"), errors.New("interrupted"))
	})
	if err == nil || Cached("a/1") {
		t.Fatalf("a failed fill gave %v, and cached is %v", err, Cached("a/1"))
	}
	// What kill -9 would have left.
	dir, _ := Dir("a/1")
	if err := errors.Join(os.Mkdir(dir+".partial", 0o777), write(dir+".partial", "half")); err != nil {
		t.Fatal(err)
	}
	var fills atomic.Int32
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			dir, err := Ensure(t.Context(), "a/1", testenv.Quiet{}, func(dir string) error {
				fills.Add(1)
				return write(dir, "whole")
			})
			if files, _ := os.ReadDir(dir); err != nil || len(files) != 2 || files[0].Name() != manifestName || files[1].Name() != "whole" {
				t.Errorf("got %v, %v", files, err)
			}
		})
	}
	runs.Wait()
	if fills.Load() != 1 {
		t.Errorf("filled %d times", fills.Load())
	}
}

func TestMavenFailuresSayWhoseTheyAre(t *testing.T) {
	for output, mistake := range map[string]bool{
		"[ERROR] Failed to execute goal: Could not find artifact a:b:jar:1": true,
		"[ERROR] Failed to execute goal: Could not transfer artifact":       false,
	} {
		dir := t.TempDir()
		t.Setenv("PATH", dir)
		if err := os.WriteFile(filepath.Join(dir, "mvn"), []byte("#!/bin/sh\necho '"+output+"'\necho '[ERROR] Re-run'\nexit 1\n"), 0o777); err != nil {
			t.Fatal(err)
		}
		err := Maven(t.Context(), "b 1", dir, testenv.Quiet{})
		if _, is := errors.AsType[*cluster.InputError](err); err == nil || is != mistake || !strings.Contains(err.Error(), output[8:]) {
			t.Errorf("%s gave %v", output, err)
		}
	}
}
