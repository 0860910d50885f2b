package spell

import (
	"strings"
	"testing"
)

func TestMatchNamesTheNearest(t *testing.T) {
	names := []string{"crash", "stale-read", "lost-read", "rocksdb/chaos-reopen", "rocksdb/chaos"}
	for word, want := range map[string]string{
		"stael-read": `did you mean "stale-read"`,
		"stale":      `did you mean "stale-read"`,
		"chaos":      `did you mean "rocksdb/chaos"`,
		"crush":      `did you mean "crash"`,
		"zzzzz":      `"zzzzz"; choose from crash, stale-read`,
		"carsh":      `did you mean "crash"`,
		"flash":      `"flash"; choose from`,
	} {
		if _, err := Match("name", word, names); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", word, err, want)
		}
	}
	if i, err := Match("name", "Lost-Read", names); i != 2 || err != nil {
		t.Errorf("in another letter case: got %d, %v", i, err)
	}
}
