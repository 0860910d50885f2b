package jvm

import (
	"archive/zip"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-version"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/cluster/internal/fetch"
)

// program is one role of one source, as a plain class path: the JVM cannot
// share classes that Spring Boot loads from inside its jar.
type program struct {
	role    string
	release *version.Version
	// entry is its place in the cache, and dir that entry's folder.
	entry, dir string
	// seen says that an earlier command unpacked it.
	seen      bool
	main      string
	classPath []string
	mounts    []string
	// source is what finding the program again takes: its jar, or a Server's folder of jars.
	source string
	// natives is the RocksDB library, for roles that load it.
	natives []string
}

// cachedAtFirst says of each entry whether the cache had it when this command first looked.
var cachedAtFirst sync.Map

func newProgram(ctx context.Context, root, role string, progress cluster.Progress) (*program, error) {
	jar, release, err := findJar(root, role)
	if err != nil {
		return nil, &cluster.InputError{Err: err}
	}
	p := &program{role: role, release: release, source: jar}
	inputs, fill := []string{jar}, func(dir string) error { return unpack(jar, dir) }
	if role == topology.Server {
		inputs, fill, p.source = serverJars(filepath.Dir(jar)), writeServerJar, filepath.Dir(jar)
	}
	stamp, err := fingerprint(inputs...)
	if err != nil {
		return nil, err
	}
	family := fmt.Sprintf("hugegraph/unpacked/%s-%x-", role, shortHash(root))
	p.entry = family + stamp
	cached, _ := cachedAtFirst.LoadOrStore(p.entry, fetch.Cached(p.entry))
	p.seen = cached.(bool)
	p.dir, err = fetch.Ensure(ctx, p.entry, progress, func(dir string) error {
		progress.Status("unpacking " + filepath.Base(jar))
		dropEarlierBuilds(filepath.Dir(dir), filepath.Base(family), filepath.Base(p.entry))
		if err := fill(dir); err != nil {
			return fmt.Errorf("unpacking %s: %w", jar, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	index, err := os.ReadFile(filepath.Join(p.dir, indexName))
	if err != nil {
		return nil, err
	}
	lines := strings.Split(string(index), "\n")
	p.main, p.mounts = lines[0], []string{p.dir}
	for _, name := range lines[1:] {
		p.classPath = append(p.classPath, filepath.Join(p.dir, name))
	}
	if role == topology.Server {
		p.classPath, p.mounts = append(p.classPath, inputs...), append(p.mounts, filepath.Dir(jar))
	}
	natives, _ := fs.Glob(os.DirFS(p.dir), "*.so")
	for _, name := range natives {
		p.natives = append(p.natives, filepath.Join(p.dir, name))
	}
	return p, nil
}

// dropEarlierBuilds keeps the cache from growing with every mvn package.
func dropEarlierBuilds(parent, family, current string) {
	entries, _ := os.ReadDir(parent)
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), family) && !strings.HasPrefix(e.Name(), current) {
			_ = os.RemoveAll(filepath.Join(parent, e.Name()))
		}
	}
}

func shortHash(text string) []byte {
	sum := sha256.Sum256([]byte(text))
	return sum[:5]
}

// fingerprint changes when the JVM would say that one of the files had.
func fingerprint(paths ...string) (string, error) {
	var all strings.Builder
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return "", err
		}
		fmt.Fprintln(&all, path, info.Size(), info.ModTime().UnixNano())
	}
	return fmt.Sprintf("%x", shortHash(all.String())), nil
}

// serverJars lists a Server's libraries in the order of its own start script:
// the logger's binding, then HugeGraph, which overrides classes of the rest.
func serverJars(lib string) []string {
	names, _ := fs.Glob(os.DirFS(lib), "*.jar")
	rank := func(name string) int {
		return slices.IndexFunc([]string{"log4j-slf4j-impl", "hugegraph", ""}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	for i, name := range names {
		names[i] = filepath.Join(lib, name)
	}
	return names
}

// writeServerJar makes the first jar of a Server's class path, so that the Server
// does not load every other backend.
func writeServerJar(dir string) error {
	err := writeJar(filepath.Join(dir, ownJar), func(jar *zip.Writer) error {
		w, err := jar.Create("backend.properties")
		if err == nil {
			_, err = fmt.Fprintln(w, "backends=[hstore]")
		}
		return err
	})
	if err != nil {
		return err
	}
	return writeIndex(dir, "org.apache.hugegraph.dist.HugeGraphServer", []string{ownJar})
}
