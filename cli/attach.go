package cli

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/textfile"
	"github.com/stalemate-dev/stalemate/workflows"
)

// attachFlags is empty for a binary that cannot attach.
func (a *app) attachFlags() []cli.Flag {
	if a.Attach == nil {
		return nil
	}
	return []cli.Flag{
		&cli.StringFlag{Name: "attach", Usage: "run on the cluster that is already up, which `FILE` describes"},
		boolFlag("dry-run", "with --attach, only print all that would be touched"),
	}
}

func (a *app) attachedRuntime(c *cli.Context) (cluster.Attached, error) {
	for _, name := range []string{"runtime", "image", "release", "build", "against", "vary", "namespace", "kubeconfig", "context", "pod-memory", "workers"} {
		if c.IsSet(name) {
			return nil, fmt.Errorf("--attach takes no --%s: its file says what runs, and where", name)
		}
	}
	attached, err := a.Attach(c.String("attach"))
	if err == nil {
		attached.CleanAfterKill("clean", "--attach="+c.String("attach"))
	}
	return attached, err
}

// dryRun checks the scenarios as a run would, and prints what they would touch.
func dryRun(c *cli.Context, runner *workflows.Runner, sources []workflows.Source) error {
	attached, ok := runner.Runtime.(cluster.Attached)
	if !ok {
		return errors.New("--dry-run goes with --attach")
	}
	if _, err := runner.RequiredFiles(c.Context, sources); err != nil {
		return err
	}
	lines, err := attached.Describe(c.Context)
	for _, line := range lines {
		fmt.Println(textfile.Printable(line))
	}
	return err
}
