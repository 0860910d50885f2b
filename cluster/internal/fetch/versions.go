package fetch

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-version"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/child"
)

const (
	listTimeout = 5 * time.Minute
	// listLifetime is how long a list of releases is used again. Asking mvn takes longer than the rest of a bisection.
	listLifetime = time.Hour
)

var localRepository = regexp.MustCompile(`(?m)Using local repository at (.+?)\r?$`)

// Versions lists the releases of an artifact, such as "org.rocksdb:rocksdbjni",
// together with those that the cache has under the entries' common prefix and
// suffix. With an error, the list may lack some.
func Versions(ctx context.Context, artifact, prefix, suffix string, progress cluster.Progress) ([]string, error) {
	all, err := recentlyPublished(ctx, artifact, prefix, progress)
	all = slices.DeleteFunc(all, func(release string) bool { return !releaseForm.MatchString(release) })
	all = append(all, CachedReleases(prefix, suffix)...)
	slices.Sort(all)
	return slices.Compact(all), err
}

// CachedReleases lists the releases that have an entry, sound or damaged.
func CachedReleases(prefix, suffix string) (all []string) {
	dir, err := Dir(prefix)
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if release, ok := strings.CutSuffix(e.Name(), suffix); ok && releaseForm.MatchString(release) {
			all = append(all, release)
		}
	}
	return all
}

// recentlyPublished is published, unless the cache has its answer from the last hour.
func recentlyPublished(ctx context.Context, artifact, prefix string, progress cluster.Progress) ([]string, error) {
	dir, err := Dir(prefix)
	if err != nil {
		return nil, err
	}
	file := filepath.Join(dir, "published.json")
	var kept struct {
		Asked    time.Time
		Releases []string
	}
	text, _ := os.ReadFile(file)
	if json.Unmarshal(text, &kept) == nil && time.Since(kept.Asked) < listLifetime {
		return kept.Releases, nil
	}
	progress.Status("asking mvn for the releases of " + artifact)
	kept.Asked = time.Now()
	if kept.Releases, err = published(ctx, artifact); err == nil {
		text, _ = json.Marshal(kept)
		_ = errors.Join(os.MkdirAll(dir, 0o777), os.WriteFile(file, text, 0o666)) // the list is good even if it cannot be kept
	}
	return kept.Releases, err
}

// published has mvn look for the newest release. To do so it saves each
// mirror's list in its local repository, where an earlier one serves offline.
func published(ctx context.Context, artifact string) (all []string, err error) {
	if !HaveMaven() {
		return nil, errors.New("there is no mvn to list releases; " + InstallMaven)
	}
	dir, err := os.MkdirTemp("", "stalemate-releases-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	var output bytes.Buffer
	cmd := child.Command(ctx, "mvn", "--batch-mode", "-X", "dependency:copy", "-Dartifact="+artifact+":RELEASE:pom", "-DoutputDirectory=.")
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &output, &output
	if err = child.Run(cmd); err != nil {
		_, why, _ := strings.Cut(output.String(), "[ERROR] ")
		why, _, _ = strings.Cut(why, "\n")
		err = fmt.Errorf("mvn could not list releases (%w): %.300s", err, why)
	}
	if m := localRepository.FindSubmatch(output.Bytes()); m != nil {
		group, name, _ := strings.Cut(artifact, ":")
		all = savedLists(filepath.Join(string(m[1]), strings.ReplaceAll(group, ".", "/"), name))
	}
	if all == nil && err == nil {
		err = errors.New("mvn saved no list of releases")
	}
	return all, err
}

func savedLists(dir string) (all []string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), "maven-metadata") || filepath.Ext(e.Name()) != ".xml" {
			continue
		}
		var list struct {
			Versions []string `xml:"versioning>versions>version"`
		}
		if text, err := os.ReadFile(filepath.Join(dir, e.Name())); err == nil && xml.Unmarshal(text, &list) == nil {
			all = append(all, list.Versions...)
		}
	}
	return all
}

// ExplainMissing replaces Maven's error for a release that was never published
// with one that names its neighbours. It leaves any other error as it is.
func ExplainMissing(err error, system, release string, list func() ([]string, error)) error {
	if !errors.Is(err, errNotFound) {
		return err
	}
	return explainMissing(err, system, release, list)
}

// explainMissing is ExplainMissing for an error that is known to mean that the release was not found.
func explainMissing(err error, system, release string, list func() ([]string, error)) error {
	all, failed := list()
	if failed != nil || len(all) == 0 || slices.Contains(all, release) {
		return err
	}
	compare := func(a, b string) int {
		return version.Must(version.NewVersion(a)).Compare(version.Must(version.NewVersion(b)))
	}
	slices.SortFunc(all, compare)
	at, _ := slices.BinarySearchFunc(all, release, compare)
	nearest := all[max(0, at-2):min(len(all), at+2)]
	return &cluster.InputError{Err: fmt.Errorf("%s %s is not published; nearest to it: %s", system, release, strings.Join(nearest, ", "))}
}
