package jvm

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-version"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/cluster/internal/fetch"
)

var (
	// PD and Store first came with 1.5.0, and graph spaces with 1.7.0.
	firstDistributed = version.Must(version.NewVersion("1.5.0"))
	firstWithSpaces  = version.Must(version.NewVersion("1.7.0"))

	// artifacts names the jar that identifies each role.
	artifacts  = map[string]string{topology.PD: "hg-pd-service", topology.Store: "hg-store-node", topology.Server: "hugegraph-dist"}
	jarVersion = regexp.MustCompile(`-(\d+\.\d+\.\d+)(?:-SNAPSHOT)?\.jar$`)

	//go:embed fetch.pom
	fetchPOM string
)

// Source is a published release or, if Build is set, the user's own.
type Source struct{ Release, Build string }

// Cached reports whether a release has been fetched.
func Cached(release string) bool { return fetch.Cached("hugegraph/" + release) }

// Releases lists the Server's releases, published or cached.
func Releases(ctx context.Context, progress cluster.Progress) ([]string, error) {
	return fetch.Versions(ctx, "org.apache.hugegraph:hugegraph-dist", "hugegraph", "", progress)
}

// folder fetches a release if need be, and returns where the source's jars are.
func (s Source) folder(ctx context.Context, progress cluster.Progress) (string, error) {
	if s.Build != "" {
		return filepath.Abs(s.Build)
	}
	if _, err := fetch.ParseRelease(s.Release, "1.5.0"); err != nil {
		return "", &cluster.InputError{Err: err}
	}
	if v, err := version.NewVersion(s.Release); err != nil || v.LessThan(firstDistributed) {
		return "", cluster.Unsupported("HugeGraph %s has no PD or Store; they came with %s", s.Release, firstDistributed)
	}
	dir, err := fetch.Ensure(ctx, "hugegraph/"+s.Release, progress, func(dir string) error {
		if err := os.WriteFile(filepath.Join(dir, "pom.xml"), []byte(strings.ReplaceAll(fetchPOM, "@RELEASE@", s.Release)), 0o666); err != nil {
			return err
		}
		goals := []string{"dependency:copy@services", "dependency:copy-dependencies@server"}
		if !version.Must(version.NewVersion(s.Release)).LessThan(firstWithSpaces) {
			goals = append(goals, "dependency:copy@struct")
		}
		return fetch.Maven(ctx, "HugeGraph "+s.Release, dir, progress, goals...)
	})
	return dir, fetch.ExplainMissing(err, "HugeGraph", s.Release, func() ([]string, error) {
		all, err := Releases(ctx, progress)
		return slices.DeleteFunc(all, func(release string) bool {
			return version.Must(version.NewVersion(release)).LessThan(firstDistributed)
		}), err
	})
}

// findJar returns the jar that identifies a role, in a fetched release, an
// unpacked archive or a source tree. Of several, it takes the last one built.
func findJar(root, role string) (jar string, release *version.Version, err error) {
	if info, err := os.Stat(root); err != nil {
		return "", nil, err
	} else if !info.IsDir() {
		return "", nil, errors.New(root + " is not a folder; unpack it first")
	}
	folders := []string{"lib", "*/lib", "*/*/lib"}
	if role != topology.Server { // whose jar is of no use without its neighbours
		folders = append(folders, "*/"+artifacts[role]+"/target")
	}
	var built time.Time
	for _, folder := range folders {
		names, _ := fs.Glob(os.DirFS(root), folder+"/"+artifacts[role]+"-*.jar")
		for _, name := range names {
			path, m := filepath.Join(root, name), jarVersion.FindStringSubmatch(name)
			if info, err := os.Stat(path); err == nil && m != nil && (jar == "" || info.ModTime().After(built)) {
				jar, built = path, info.ModTime()
				release, _ = version.NewVersion(m[1])
			}
		}
	}
	if jar == "" || release == nil {
		return "", nil, fmt.Errorf("%s has no lib/%s-VERSION.jar; give an unpacked HugeGraph release, or a source tree after mvn package", root, artifacts[role])
	}
	jar, err = filepath.EvalSymlinks(jar)
	return jar, release, err
}
