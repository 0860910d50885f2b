package rocksdb

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestADatabaseWithoutItsWALIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		walDir, files string
		refused       bool
	}{
		"the WAL is elsewhere":  {"/fast/wal", "IDENTITY", true},
		"the WAL was copied in": {"/fast/wal", "IDENTITY 000004.log", false},
		"a checkpoint":          {"/fast/wal", "", false},
		"no wal_dir":            {"", "IDENTITY", false},
	} {
		dir := t.TempDir()
		for file := range strings.FieldsSeq("CURRENT OPTIONS-000007 " + c.files) {
			if err := os.WriteFile(filepath.Join(dir, file), []byte("[DBOptions]\n wal_dir="+c.walDir), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if err := new(dataFolder).read(dir); (err != nil) != c.refused || c.refused && !strings.Contains(err.Error(), c.walDir) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
