// Package fetch brings published releases into the user's cache, through the
// user's own Maven or micromamba.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/stalemate-dev/stalemate/cluster"
)

// partialSuffix ends the name of an entry that is being made.
const partialSuffix = ".partial"

// Dir returns where an entry of the cache, such as "rocksdb/11.8.1", is or
// would be. An entry is made whole or not at all.
func Dir(entry string) (string, error) {
	if root := os.Getenv("STALEMATE_CACHE"); root != "" {
		return filepath.Abs(filepath.Join(root, entry))
	}
	root, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no folder for the cache: %w; set STALEMATE_CACHE", err)
	}
	return filepath.Join(root, "stalemate", entry), nil
}

// Cached reports whether the entry is there, and undamaged.
func Cached(entry string) bool {
	dir, err := Dir(entry)
	if err == nil {
		err = verify(dir)
	}
	return err == nil
}

// Damage says what is wrong with an entry. It is nil for one that is sound or absent.
func Damage(entry string) error {
	dir, err := Dir(entry)
	if err != nil {
		return err
	}
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return verify(dir)
}

// DiagnoseDamage has a line for each damaged release in the cache.
func DiagnoseDamage(system, prefix, suffix string) (all []cluster.Diagnosis) {
	for _, release := range CachedReleases(prefix, suffix) {
		if err := Damage(filepath.Join(prefix, release+suffix)); err != nil {
			remedy := "mvn will fetch it again on the next run"
			if !HaveMaven() {
				remedy = "to fetch it again, " + InstallMaven
			}
			all = append(all, cluster.Diagnosis{
				Subject: system + " " + release, Detail: fmt.Sprintf("the cached copy is damaged: %v; %s", err, remedy),
			})
		}
	}
	return all
}

// Ensure returns an entry's folder, after having fill make it if it is absent or
// damaged. fill works in a folder that is renamed into place, by one process at a time.
func Ensure(ctx context.Context, entry string, progress cluster.Progress, fill func(dir string) error) (string, error) {
	dir, err := Dir(entry)
	if err != nil || Cached(entry) {
		return dir, err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	defer lock.Close()
	if free, _ := lock.TryLock(); !free {
		progress.Note("waiting for another run to fetch " + entry)
		if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
			return "", err
		}
	}
	if Cached(entry) {
		return dir, nil
	}
	if err := Damage(entry); err != nil {
		progress.Note(fmt.Sprintf("the cached %s is damaged, and is made again: %v", entry, err))
	}
	partial := dir + partialSuffix
	defer os.RemoveAll(partial)
	if err := os.RemoveAll(partial); err != nil {
		return "", err
	}
	if err := os.Mkdir(partial, 0o777); err != nil {
		return "", err
	}
	if err := fill(partial); err != nil {
		return "", err
	}
	if err := writeManifest(partial); err != nil {
		return "", err
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	return dir, os.Rename(partial, dir)
}
