package corpus

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/stalemate-dev/stalemate/workflows/internal/generate"
)

// rescanInterval is how often a folder is read for the cases that other searches have added.
const rescanInterval = 10 * time.Second

// isCase leaves the user's own files in the folder alone.
var isCase = regexp.MustCompile(`^case-[0-9a-f]{16}\.json$`).MatchString

// Folder has a file for each kept case, named by its content. Any number of searches can share one.
// A nil Folder keeps none.
type Folder struct {
	dir     string
	known   map[string]bool
	waiting []generate.Recipe
	scanned time.Time
}

// Open reads a folder, and makes it if need be. If dir is empty, it returns nil.
func Open(dir string) (*Folder, error) {
	if dir == "" {
		return nil, nil
	}
	f := &Folder{dir: dir, known: map[string]bool{}}
	err := os.MkdirAll(dir, 0o777)
	if err == nil {
		err = f.scan()
	}
	if err != nil {
		return nil, fmt.Errorf("--corpus: %w", err)
	}
	return f, nil
}

func (f *Folder) scan() error {
	f.scanned = time.Now()
	entries, err := os.ReadDir(f.dir)
	for _, entry := range entries {
		if !isCase(entry.Name()) || f.known[entry.Name()] {
			continue
		}
		f.known[entry.Name()] = true
		file := filepath.Join(f.dir, entry.Name())
		var recipe generate.Recipe
		data, failed := os.ReadFile(file)
		if failed == nil {
			failed = json.Unmarshal(data, &recipe)
		}
		if failed != nil {
			err = errors.Join(err, fmt.Errorf("%s is not a case; remove it: %w", file, failed))
		} else {
			f.waiting = append(f.waiting, recipe)
		}
	}
	return err
}

// next returns any case that this search has not run yet, so that searches with no time for all do not run the same ones.
func (f *Folder) next(random *rand.Rand) (recipe generate.Recipe, waiting bool) {
	if len(f.waiting) == 0 && time.Since(f.scanned) > rescanInterval {
		_ = f.scan() // the next search to open the folder reports a bad file
	}
	if len(f.waiting) == 0 {
		return recipe, false
	}
	at := random.IntN(len(f.waiting))
	recipe, f.waiting[at] = f.waiting[at], f.waiting[0]
	f.waiting = f.waiting[1:]
	return recipe, true
}

// save gives a case its name only once it is whole, since other searches may be reading the folder.
func (f *Folder) save(recipe generate.Recipe) error {
	if f == nil {
		return nil
	}
	data, err := json.Marshal(recipe)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("case-%.8x.json", sha256.Sum256(data))
	f.known[name] = true
	partial, err := os.CreateTemp(f.dir, ".partial-")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	_, err = partial.Write(data)
	if err := errors.Join(err, partial.Chmod(0o644), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), filepath.Join(f.dir, name))
}
