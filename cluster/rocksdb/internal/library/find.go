// Package library finds or fetches a librocksdb, and asks it what it can do.
// A Library is only a file here. Probes loads it in a child process.
package library

import (
	"archive/zip"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/fetch"
)

const (
	defaultRelease = "11.8.1"
	libraryName    = "librocksdb.so"
	oldestRelease  = "6.29.5"
)

// Library is a librocksdb on this machine.
type Library struct {
	Path string
	// Source is what finding it again takes: the cache's entry, or the path by which the user named it.
	Source string
	// Release is empty for the user's own build.
	Release string
	env     []string
}

// Env is what a process needs in order to load the library.
func (l Library) Env() []string { return l.env }

func (l Library) String() string {
	if l.Release == "" {
		return l.Path
	}
	return "RocksDB " + l.Release
}

// OlderThan is false of the user's own build, whose release is not known.
func (l Library) OlderThan(release string) bool {
	own, err := version.NewVersion(l.Release)
	return err == nil && own.LessThan(version.Must(version.NewVersion(release)))
}

// ParseRelease returns the number of a release that can be run.
func ParseRelease(release string) (string, error) {
	release, err := fetch.ParseRelease(release, defaultRelease)
	if err == nil && version.Must(version.NewVersion(release)).LessThan(version.Must(version.NewVersion(oldestRelease))) {
		err = fmt.Errorf("release %s is too old; %s and later work", release, oldestRelease)
	}
	return release, err
}

func cacheEntry(release string) string { return filepath.Join("rocksdb", release+"-"+runtime.GOARCH) }

// Find returns the user's build, or else a release from the cache or from Maven. Without
// either of those, the system's own library stands in for the default release.
func Find(ctx context.Context, release, build string, progress cluster.Progress) (Library, error) {
	if build != "" {
		return ownBuild(ctx, build)
	}
	if release == "" {
		release = defaultRelease
		if !fetch.HaveMaven() && !fetch.Cached(cacheEntry(release)) {
			l, ok := systemLibrary(ctx)
			if !ok {
				return l, &cluster.InputError{Err: errors.New(howToInstall)}
			}
			progress.Note(fmt.Sprintf("there is no mvn to fetch RocksDB %s; using the system's %s, %s", release, l.Release, l.Path))
			return l, nil
		}
	}
	release, err := ParseRelease(release)
	if err != nil {
		return Library{}, &cluster.InputError{Err: err}
	}
	dir, err := fetch.Ensure(ctx, cacheEntry(release), progress, func(dir string) error {
		return fetchRelease(ctx, release, dir, progress)
	})
	err = fetch.ExplainMissing(err, "RocksDB", release, func() ([]string, error) { return Releases(ctx, progress) })
	return Library{Path: filepath.Join(dir, libraryName), Source: dir, Release: release}, err
}

const howToInstall = "no RocksDB library: " + fetch.InstallMaven + ", or the system's library (apt-get install librocksdb-dev), or pass --build"

// fetchRelease takes the library out of the jar that RocksDB's makers publish.
// It exports the whole C API, and needs no JVM.
func fetchRelease(ctx context.Context, release, dir string, progress cluster.Progress) error {
	err := fetch.Maven(ctx, "RocksDB "+release, dir, progress, "dependency:copy",
		"-Dartifact=org.rocksdb:rocksdbjni:"+release+":jar:linux64", "-DoutputDirectory=.")
	if err != nil {
		return err
	}
	path := filepath.Join(dir, "rocksdbjni-"+release+"-linux64.jar")
	defer os.Remove(path)
	jar, err := zip.OpenReader(path)
	if err != nil {
		return fmt.Errorf("the jar that mvn fetched for RocksDB %s: %w", release, err)
	}
	defer jar.Close()
	name := "librocksdbjni-linux64.so"
	if runtime.GOARCH == "arm64" {
		name = "librocksdbjni-linux-aarch64.so"
	}
	from, err := jar.Open(name)
	if err != nil {
		return cluster.Unsupported("RocksDB %s has no library for %s", release, runtime.GOARCH)
	}
	to, err := os.Create(filepath.Join(dir, libraryName))
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Sync(), to.Close())
}

var allocator = regexp.MustCompile(`=> (/\S*lib(?:jemalloc|tcmalloc)\S*)`)

// ownBuild takes a library, or the folder that it was built in.
func ownBuild(ctx context.Context, build string) (l Library, err error) {
	if info, err := os.Stat(build); err == nil && info.IsDir() {
		build = filepath.Join(build, libraryName)
	}
	l.Source, _ = filepath.Abs(build)
	if l.Path, err = filepath.EvalSymlinks(build); err == nil {
		l.Path, err = filepath.Abs(l.Path)
	}
	if err != nil {
		return l, &cluster.InputError{Err: fmt.Errorf("no RocksDB build: %w", err)}
	}
	f, err := elf.Open(l.Path)
	if err != nil {
		return l, &cluster.InputError{Err: fmt.Errorf("%s is not a shared library (make one with \"make shared_lib\"): %w", build, err)}
	}
	f.Close()
	// An allocator that comes in with the library, after the C library's own, crashes it.
	needed, _ := exec.CommandContext(ctx, "ldd", l.Path).Output()
	if m := allocator.FindSubmatch(needed); m != nil {
		l.env = []string{"LD_PRELOAD=" + filepath.Clean(string(m[1]))}
	}
	return l, nil
}

// systemLibrary returns the newest installed release. Only the full file name
// says which release a library is.
func systemLibrary(ctx context.Context) (newest Library, found bool) {
	folders := append(filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")), "/usr/local/lib", "/usr/lib/*-linux-gnu", "/usr/lib64", "/usr/lib")
	var best *version.Version
	for _, folder := range folders {
		paths, _ := filepath.Glob(filepath.Join(folder, libraryName+".*"))
		for _, path := range paths {
			release := strings.TrimPrefix(filepath.Base(path), libraryName+".")
			if _, err := ParseRelease(release); err != nil {
				continue
			}
			v := version.Must(version.NewVersion(release))
			if l, err := ownBuild(ctx, path); err == nil && (best == nil || v.GreaterThan(best)) {
				l.Release = release
				newest, best = l, v
			}
		}
	}
	return newest, best != nil
}

// Diagnose says which library a run would use.
func Diagnose(ctx context.Context) []cluster.Diagnosis {
	d := cluster.Diagnosis{Subject: "rocksdb", OK: true}
	installed, haveInstalled := systemLibrary(ctx)
	switch {
	case fetch.Cached(cacheEntry(defaultRelease)):
		dir, _ := fetch.Dir(cacheEntry(defaultRelease))
		d.Detail = fmt.Sprintf("%s is cached in %s", defaultRelease, dir)
	case fetch.HaveMaven():
		d.Detail = "mvn will fetch " + defaultRelease + " on the first run"
	case haveInstalled:
		d.Detail = fmt.Sprintf("the system's %s will be used; for other releases, %s", installed.Release, fetch.InstallMaven)
	default:
		d.OK, d.Detail = false, howToInstall
	}
	damaged := fetch.DiagnoseDamage("RocksDB", "rocksdb", "-"+runtime.GOARCH)
	if fetch.Damage(cacheEntry(defaultRelease)) != nil && len(damaged) > 0 {
		return damaged
	}
	return append([]cluster.Diagnosis{d}, damaged...)
}

// Releases lists the published releases that can be run.
func Releases(ctx context.Context, progress cluster.Progress) ([]string, error) {
	all, err := fetch.Versions(ctx, "org.rocksdb:rocksdbjni", "rocksdb", "-"+runtime.GOARCH, progress)
	return slices.DeleteFunc(all, func(release string) bool {
		_, err := ParseRelease(release)
		return err != nil
	}), err
}
