// Package needs finds the files of this machine that a container or a pod must be shown, and
// leaves out the user's secrets. Whoever may run a command there can read all that it is shown.
//
// Files.AddFolder takes a folder that is known to be needed, and Files.AddSurroundings one that
// only lies around something that is. Files.AddProgram takes a program, with what it runs from.
package needs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxKeyFile is the size of the largest file that is searched for a key.
const maxKeyFile = 32 << 10

var (
	// privateName matches what is hidden, as .env and .git are, and the usual names for keys and credentials.
	privateName = regexp.MustCompile(`(?i)^\.|^id_(rsa|dsa|ecdsa|ed25519)|^(credentials?|secrets?|passwords?|tokens?)(\.(txt|json|ya?ml|toml|ini|conf|csv|properties))?$|` +
		`kubeconfig$|\.(env|key|p12|pfx|jks|keystore|keytab|kdbx|tfstate|tfvars|token|secret)$`)
	// privateText matches a private key in PEM, even inside JSON, and the keys of a kubeconfig and of AWS.
	privateText = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\r?\n|\\n)|(?m)^\s*(client-key-data:|aws_secret_access_key\s*=)`)
	// packagesName matches the folders of published code. Their hidden files and sample keys are nobody's secret.
	packagesName = regexp.MustCompile(`^(node_modules|site-packages|python3[\d.t]*)$`)
	// codeName matches the files that an interpreter or a loader may look for beside a program.
	codeName = regexp.MustCompile(`\.(pyc?|[cm]?js|ts|node|wasm|rb|p[lm]|php|lua|tcl|(ba)?sh|awk|exs?|beam|java|class|jar|clj|dll|go|so(\.\d+)*)$|^(package\.json|go\.(mod|sum))$`)
	// runName matches the folder of one of stalemate's runs.
	runName = regexp.MustCompile(`^\d{8}-\d{6}-`)
)

// Files is a set of files and folders, by their absolute paths. The zero value is empty.
type Files struct {
	// Leaving says that the files are to be sent to another machine.
	Leaving bool

	paths []string
	// withheld has what was left out of a folder because it may be a secret.
	withheld []string
}

// Add adds files and whole folders, whatever is in them. It passes over those that are not there.
func (f *Files) Add(paths ...string) {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil && filepath.IsAbs(path) && path != "/" {
			f.paths = append(f.paths, filepath.Clean(path))
		}
	}
}

// Paths lists the set in order. No path lies inside another.
func (f *Files) Paths() []string {
	added := f.index()
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(f.paths))), func(path string) bool { return added.covers(filepath.Dir(path)) })
}

// Withheld lists what was left out as a secret, and not added in another way.
func (f *Files) Withheld() []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(f.withheld))), f.index().covers)
}

type index map[string]bool

func (f *Files) index() index {
	added := index{}
	for _, path := range f.paths {
		added[path] = true
	}
	return added
}

// covers reports whether a path, or a folder that it lies in, was added.
func (added index) covers(path string) bool {
	for ; path != "/" && path != "."; path = filepath.Dir(path) {
		if added[path] {
			return true
		}
	}
	return false
}

// AddFolder adds a file, or a folder without its secrets, earlier runs and links to other folders.
// It adds nothing of a folder that all kinds of things share, such as the user's home.
func (f *Files) AddFolder(path string) { walker{Files: f}.add(path) }

// AddSurroundings is AddFolder for the folder of a system file or a script. No rule can tell
// every secret from other text, so only the code in it leaves this machine.
func (f *Files) AddSurroundings(folder string) { walker{Files: f, onlyCode: f.Leaving}.add(folder) }

// walker adds to a set what may be shown of a folder.
type walker struct {
	*Files
	onlyCode bool
}

func (f walker) add(path string) {
	info, err := os.Stat(path)
	switch path = filepath.Clean(path); {
	case err != nil || !filepath.IsAbs(path) || isShared(path) || f.index().covers(path):
	case !info.IsDir():
		f.Add(path)
	default:
		resolved, _ := filepath.EvalSymlinks(path)
		parts, _ := f.walk(path, []string{resolved})
		f.paths = append(f.paths, parts...)
	}
}

func isShared(folder string) bool {
	home, _ := os.UserHomeDir()
	return slices.Contains([]string{"/", "/tmp", filepath.Clean(home), filepath.Clean(os.TempDir())}, filepath.Clean(folder))
}

// walk returns the fewest paths that cover all that may be shown of a folder, and whether that
// is all of it. within has the real paths of the folders that led to it, and last its own.
func (f walker) walk(folder string, within []string) (parts []string, whole bool) {
	entries, err := os.ReadDir(folder)
	if err != nil || len(within) > 1 && slices.ContainsFunc(entries, isRun) {
		return nil, false
	}
	whole = true
	for _, entry := range entries {
		some, all := f.take(filepath.Join(folder, entry.Name()), entry, within)
		parts, whole = append(parts, some...), whole && all
	}
	if whole {
		return []string{folder}, true
	}
	return parts, false
}

func isRun(entry fs.DirEntry) bool { return entry.IsDir() && runName.MatchString(entry.Name()) }

// take is walk for one entry of a folder.
func (f walker) take(path string, entry fs.DirEntry, within []string) (parts []string, whole bool) {
	resolved := filepath.Join(within[len(within)-1], entry.Name())
	if entry.Type()&fs.ModeSymlink != 0 {
		resolved, _ = filepath.EvalSymlinks(path)
	}
	info, err := os.Stat(resolved)
	switch {
	case err != nil: // a link to nothing shows nothing
		return nil, true
	case privateName.MatchString(entry.Name()) || leadsToSecret(resolved, within) || holdsKey(resolved, info),
		f.onlyCode && info.Mode().IsRegular() && !isCode(resolved):
		f.withheld = append(f.withheld, path)
		return nil, false
	case info.Mode().IsRegular(), info.IsDir() && packagesName.MatchString(entry.Name()):
		return []string{path}, true
	case !info.IsDir() || isRun(entry) || slices.Contains(within, resolved) || !strings.HasPrefix(resolved, within[0]+"/"):
		return nil, false
	}
	return f.walk(path, append(slices.Clip(within), resolved))
}

// leadsToSecret reports whether a link's target has a private name in the part of its path that it does not share with the link.
func leadsToSecret(target string, within []string) bool {
	way, _ := filepath.Rel(within[len(within)-1], target)
	return slices.ContainsFunc(strings.Split(way, "/"), func(name string) bool { return name != ".." && name != "." && privateName.MatchString(name) })
}

func isCode(path string) bool {
	if codeName.MatchString(filepath.Base(path)) {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var start [2]byte
	_, _ = file.Read(start[:]) // a shorter file is no script
	return string(start[:]) == "#!" || isCompiled(path)
}

func holdsKey(file string, info fs.FileInfo) bool {
	if !info.Mode().IsRegular() || info.Size() > maxKeyFile {
		return false
	}
	text, err := os.ReadFile(file)
	return err != nil || privateText.Match(text)
}
