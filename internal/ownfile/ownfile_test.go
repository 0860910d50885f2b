package ownfile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAFileWithAWholeSealIsReplaced(t *testing.T) {
	for extension := range comments {
		name := filepath.Join(t.TempDir(), "bug"+extension)
		sealed := string(Seal(name, []byte("one\ntwo")))
		for text, replaced := range map[string]bool{
			sealed: true, "": false, "my notes\n": false, "Made by stalemate 1.0.\n": false, "mine\n" + sealed: false, sealed + "mine\n": false,
		} {
			if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			if got := Pick(name); (got == name) != replaced || !replaced && filepath.Base(got) != "bug-2"+extension {
				t.Errorf("with %q in %s, it picked %s", text, name, got)
			}
		}
	}
}

func TestALinkOrAFolderIsNeverReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	if os.Symlink("nowhere", "a.md") != nil || os.Mkdir("a-2.md", 0o700) != nil {
		t.Fatal("cannot make the files")
	}
	if got := Pick("a.md"); got != "a-3.md" {
		t.Errorf("got %s", got)
	}
}
