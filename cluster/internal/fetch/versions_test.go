package fetch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

func TestVersionsOffline(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"bin/mvn":                             "#!/bin/sh\necho '[DEBUG] Using local repository at " + dir + "/m2'\necho '[ERROR] no route'\nexit 1\n",
		"m2/a/b/c/maven-metadata-mirror.xml":  "<metadata><versioning><versions><version>1.2.0</version><version>2.0-rc1</version></versions></versioning></metadata>",
		"m2/a/b/c/maven-metadata-damaged.xml": "<metadata",
		"cache/c/1.3.0-x/library":             "",
		"cache/c/1.4.0-x.lock":                "",
	} {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("STALEMATE_CACHE", filepath.Join(dir, "cache"))
	for path, want := range map[string][]string{filepath.Join(dir, "bin"): {"1.2.0", "1.3.0"}, dir: {"1.3.0"}} {
		t.Setenv("PATH", path)
		got, err := Versions(t.Context(), "a.b:c", "c", "-x", testenv.Quiet{})
		if !slices.Equal(got, want) || err == nil || !strings.Contains(err.Error(), "mvn") {
			t.Errorf("got %q, %v; want %q and an error", got, err, want)
		}
	}
}
