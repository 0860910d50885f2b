package parcel

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestNoVolumeHidesTheImage(t *testing.T) {
	for path, want := range map[string]string{
		"/home/a/b": "/home", "/opt/java/11": "/opt/java", "/var/lib/me/x": "/var/lib/me", "/usr/lib/jvm/17/bin/java": "/usr/lib/jvm/17",
		"/": "", "/usr": "", "/usr/bin/sh": "", "/etc/a/b/c/d": "", "/lib/x": "", "/var/lib": "", "/home/../etc/x": "",
	} {
		if got := Volume(path); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestLinksArriveAsWhatTheyLeadTo(t *testing.T) {
	from, outside, to := t.TempDir(), t.TempDir(), t.TempDir()
	for _, err := range []error{
		os.WriteFile(filepath.Join(from, "own"), []byte("own"), 0o600), os.WriteFile(filepath.Join(outside, "far"), []byte("far"), 0o600),
		os.Symlink("own", filepath.Join(from, "near")), os.Symlink(outside, filepath.Join(from, "away")),
		os.Symlink(from, filepath.Join(outside, "back")), os.Symlink("/no/such/file", filepath.Join(from, "broken")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	var archive bytes.Buffer
	if err := (Packer{Owner: os.Getuid()}).Pack(&archive, []Item{{From: from, To: "/a/b"}}); err != nil {
		t.Fatal(err)
	}
	unpack := exec.CommandContext(t.Context(), "tar", "-x", "-f", "-", "-C", to)
	unpack.Stdin = &archive
	if err := errors.Join(unpack.Run(), os.RemoveAll(outside)); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"own": "own", "near": "own", "away/far": "far"} {
		if got, err := os.ReadFile(filepath.Join(to, "a/b", name)); string(got) != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
