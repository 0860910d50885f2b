package fetch

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/child"
)

const condaTimeout = 10 * time.Minute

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
		cmd := exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--always-copy", "--override-channels", "--channel", "conda-forge",
			"--prefix", filepath.Join(dir, inner), "--relocate-prefix", filepath.Join(strings.TrimSuffix(dir, partialSuffix), inner), name+"=="+release)
		var output strings.Builder
		cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, time.Second
		if err := child.Run(cmd); err != nil {
			err = fmt.Errorf("fetching %s: micromamba: %w: %.400s", what, err, strings.Join(strings.Fields(output.String()), " "))
			if strings.Contains(output.String(), "does not exist") {
				return &cluster.InputError{Err: err}
			}
			return err
		}
		return nil
	})
	return filepath.Join(dir, inner), err
}
