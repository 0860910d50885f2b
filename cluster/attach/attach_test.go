package attach

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/cluster/internal/fault"
)

const sound = `system: kv
nodes:
  store-0: {address: "127.0.0.1:1"}
faults:
  pause: {inject: [touch, "{node}"], prove: [test, -e, "{node}"], undo: [rm, "{node}"]}
`

func TestEachMistakeHasItsLine(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"store-0", "store", `:3: .*not a node's name`},
		{"127.0.0.1:1", "https://me:word@host:1", `:3: .*no scheme and no user$|:3: .*no scheme and no user;`},
		{"127.0.0.1:1", ":1", `:3: .*needs "address`},
		{`1"}`, `1", pod: a}`, `:3: .*needs "pods:"`},
		{"pause:", "wipe:", `:5: .*"wipe"`},
		{"prove:", "proof:", `:5: .*"proof"`},
		{`, undo: [rm, "{node}"]`, "", `:5: pause needs`},
		{"faults:", "pods: {namespace: a}\nfaults:", `:4: .*"selector:"`},
		{"faults:", "pods: {namespace: a, selector: b, allow: [all]}\nfaults:", `:4: .*loss "all"`},
		{"faults:", "credentials: {password-env: word}\nfaults:", `:4: password-env must name a variable of the environment that is set$`},
	} {
		_, err := newRuntime(source{"site.yaml", ".", strings.Replace(sound, c.from, c.to, 1)})
		if err == nil || !regexp.MustCompile(c.want).MatchString(err.Error()) {
			t.Errorf("with %s: got %v, want %s", c.to, err, c.want)
		}
	}
}

// The journal's lock is released, as it would be if the harness were killed.
func TestTheGuardUndoesWhatIsInForce(t *testing.T) {
	t.Setenv("STALEMATE_CACHE", t.TempDir())
	dir := t.TempDir()
	r, err := newRuntime(source{"site.yaml", dir, sound})
	if err != nil {
		t.Fatal(err)
	}
	s := &sandbox{runtime: r, changes: newChanges(entry{Origin: &origin{Source: r.source, Prefix: "run"}})}
	if _, err := (&node{sandbox: s, name: "store-0"}).Inject(t.Context(), pause); err != nil {
		t.Fatal(err)
	}
	defer s.changes.stopGuard()
	if err := s.changes.journal.Close(true); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err = fault.Until(ctx, func() error {
		for _, file := range []string{filepath.Join(dir, "store-0"), s.changes.journal.Path, s.changes.journal.Path + ".lock"} {
			if _, err := os.Stat(file); err == nil {
				return errors.New(file + " is still there")
			}
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sound)
	f.Add("system: a\nnodes: {a-0: }\npods: {namespace: a, selector: b, faults: [kill]}\nfaults: {kill: }\ntls: {}")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parse("site.yaml", ".", text); err != nil && !strings.HasPrefix(err.Error(), "site.yaml") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
