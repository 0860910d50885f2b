package fetch

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-version"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/child"
)

const (
	condaTimeout = 10 * time.Minute
	// lastWords is how much of micromamba's output an error shows.
	lastWords = 50
)

// CondaForge returns the folder in which a release of a conda-forge package is installed,
// after having the user's micromamba install it if need be.
func CondaForge(ctx context.Context, name, release string, progress cluster.Progress) (prefix string, err error) {
	const inner = "prefix" // micromamba wants to make the folder itself
	what := name + " " + release
	dir, err := Ensure(ctx, filepath.Join("conda-forge", name, release), progress, func(dir string) error {
		if _, err := exec.LookPath("micromamba"); err != nil {
			return cluster.Unsupported("%s is not in the cache, and there is no micromamba to fetch it from conda-forge: install that, or pass --build", what)
		}
		progress.Note("fetching " + what + " with micromamba; later runs use the cache")
		ctx, cancel := context.WithTimeout(ctx, condaTimeout)
		defer cancel()
		// With --quiet, micromamba would not say why it fails.
		cmd := exec.CommandContext(ctx, "micromamba", "create", "--yes", "--always-copy", "--override-channels", "--channel", "conda-forge",
			"--prefix", filepath.Join(dir, inner), "--relocate-prefix", filepath.Join(strings.TrimSuffix(dir, partialSuffix), inner), name+"=="+release)
		var output strings.Builder
		cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, time.Second
		if err := child.Run(cmd); err != nil {
			words := strings.Fields(output.String())
			err = fmt.Errorf("fetching %s: micromamba: %w: %s", what, err, strings.Join(words[max(0, len(words)-lastWords):], " "))
			if strings.Contains(output.String(), "does not exist") {
				return explainMissing(&cluster.InputError{Err: err}, name, release, func() ([]string, error) { return condaReleases(ctx, name) })
			}
			return err
		}
		return nil
	})
	return filepath.Join(dir, inner), err
}

// condaReleases lists the releases that conda-forge has of a package, for this machine.
func condaReleases(ctx context.Context, name string) (all []string, err error) {
	cmd := child.Command(ctx, "micromamba", "search", "--json", "--override-channels", "--channel", "conda-forge", name)
	var output strings.Builder
	cmd.Stdout = &output
	if err := child.Run(cmd); err != nil {
		return nil, err
	}
	var found struct {
		Result struct{ Pkgs []struct{ Version string } }
	}
	err = json.Unmarshal([]byte(output.String()), &found)
	for _, p := range found.Result.Pkgs {
		if _, err := version.NewVersion(p.Version); err == nil && !slices.Contains(all, p.Version) {
			all = append(all, p.Version)
		}
	}
	return all, err
}
