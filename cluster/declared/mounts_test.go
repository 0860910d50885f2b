package declared_test

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

const (
	compiled   = "a copy of a compiled program"
	privateKey = "-----BEGIN " + "PRIVATE KEY-----\nAAAA\n"
)

// copying is a runtime whose nodes are sent their files.
type copying struct{ cluster.Runtime }

func (copying) Name() string { return "copying" }

func (copying) Abilities() cluster.Abilities {
	return cluster.Abilities{Images: true, CopiesFiles: true}
}

// lay makes files in a home. Text that begins with "-> " makes a link.
func lay(t *testing.T, home string, files map[string]string) {
	for name, text := range files {
		path, content := filepath.Join(home, name), []byte(text)
		if text == compiled {
			program, _ := exec.LookPath("true")
			content, _ = os.ReadFile(program)
		}
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if target, isLink := strings.CutPrefix(text, "-> "); err == nil && isLink {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, content, 0o700)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// sent lists the files of the home that a pod would get for a system file.
func sent(t *testing.T, home, systemFile string) (names []string) {
	system, err := declared.Load(filepath.Join(home, systemFile))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := system.Configure(func(any) error { return nil })
	if err == nil {
		_, err = plan.Prepare(t.Context(), cluster.Want{Progress: testenv.Quiet{}}.On(copying{}))
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, root := range plan.(cluster.Portable).RequiredFiles().Files {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
			if !strings.HasPrefix(path, home) {
				return fs.SkipAll
			} else if name := strings.TrimPrefix(path, home+"/"); !entry.IsDir() && name != systemFile {
				names = append(names, name)
			}
			return nil
		})
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func TestAPodIsSentOnlyWhatItsProgramNeeds(t *testing.T) {
	for name, c := range map[string]struct {
		folder, command, more string
		needed, private       map[string]string
	}{
		"cargo": {
			command: "~/.cargo/bin/server", needed: map[string]string{".cargo/bin/server": compiled},
			private: map[string]string{".cargo/credentials.toml": "", ".cargo/bin/other": compiled, ".cargo/registry/index": ""},
		},
		"a script in .local": {
			command: "~/.local/bin/server", needed: map[string]string{".local/bin/server": "#!/bin/sh", ".local/lib/python3.11/site-packages/a.py": ""},
			private: map[string]string{".local/share/keyrings/login": "", ".local/state/history": "", ".local/bin/deploy": ""},
		},
		"an installation": {
			command: "~/pg/bin/initdb", needed: map[string]string{"pg/bin/initdb": compiled, "pg/bin/postgres": compiled, "pg/lib/a.so": "", "pg/share/schema": ""},
			private: map[string]string{"pg/data/table": "", "pg/etc/users": ""},
		},
		"a download": {
			command: "~/Downloads/server", needed: map[string]string{"Downloads/server": compiled}, private: map[string]string{"Downloads/taxes.pdf": ""},
		},
		"the file's folder": {
			folder: "kv", command: `"{here}/server.py", "--key={here}/tls/{node}.key", "{here}/conf"`, more: "mounts: [.settings]",
			needed: map[string]string{
				"kv/server.py": "", "kv/lib/secrets.py": "", "kv/tls/store-0.key": privateKey, "kv/.settings": "", "kv/node_modules/.bin/tool": "",
				"kv/helper": "#!/bin/sh", "kv/tool": compiled, "kv/conf/server.ini": "",
			},
			private: map[string]string{
				"kv/.env": "", "kv/.git/config": "", "kv/deploy/prod.env": "", "kv/id_ed25519": "", "kv/tls/other.pem": privateKey, "kv/secrets/db": "",
				"kv/account.json": `{"key": "` + strings.ReplaceAll(privateKey, "\n", `\n`) + `"}`, "kv/out/20260101-000000-a/history.jsonl": "",
				"kv/settings": "-> .env", "kv/up": "-> ..", "kv/aws": "-> ../.aws/config", ".aws/config": "",
				"kv/staging.yaml": "password: hunter2", "kv/lib/notes": "", "kv/conf/.env": "", "kv/conf/tls.pem": privateKey,
			},
		},
		"a script elsewhere": {
			command: "~/src/server.py", needed: map[string]string{"src/server.py": "", "src/store.py": ""}, private: map[string]string{"src/customers.csv": ""},
		},
		"a file in the home": {
			folder: ".", command: `"{here}/server.py"`, needed: map[string]string{"server.py": ""}, private: map[string]string{"letters/first": ""},
		},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			t.Setenv("HOME", home)
			systemFile := filepath.Join(cmp.Or(c.folder, "system"), "kv.system.yaml")
			lay(t, home, c.needed)
			lay(t, home, c.private)
			lay(t, home, map[string]string{systemFile: "name: kv\nroles: {store: {ports: [client], command: [" + strings.Replace(c.command, "~", home, 1) + "]}}\n" +
				"client: {verbs: {get: {http: 'GET /{key}'}}}\n" + c.more})
			if got, want := sent(t, home, systemFile), slices.Sorted(maps.Keys(c.needed)); !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}
