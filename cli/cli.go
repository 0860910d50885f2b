// Package cli is stalemate's command line: its commands, flags, summaries and
// exit statuses. It names no system and no runtime. A binary lists those in a
// [Program], and calls [Main].
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

// Program is what one binary can run. It needs at least one system and one runtime.
type Program struct {
	// Name is what help and completion call the binary. The default is the name of its file.
	Name    string
	Systems []cluster.System
	// Runtimes returns the runtimes, in the order in which --runtime auto tries
	// them. Its argument is the value of --image, which is usually empty.
	Runtimes func(image string) []cluster.Runtime
	// Attach, if not nil, reads the file of --attach.
	Attach func(file string) (cluster.Attached, error)
	// Catalog has the named scenarios and suites. The zero Catalog is stalemate's own.
	Catalog workflows.Catalog
	// Examples come first among those in the help. Each is a command line
	// without the binary's name, such as "run kv/failover --seed 7".
	Examples []string
}

// Main runs the command that os.Args names, and exits with its status.
func Main(p Program) {
	p.Name = cmp.Or(p.Name, filepath.Base(os.Args[0]))
	buildinfo.Program = p.Name
	a := &app{Program: p, progress: reports.NewProgress(os.Stderr)}
	err := a.main(interruptible(), os.Args)
	a.progress.Close()
	status, reported := errors.AsType[exitStatus](err)
	if err != nil && !reported {
		reports.Terminal{Out: os.Stderr}.Error(err)
		status = reports.ExitUsage
		if errors.Is(err, history.ErrOutOfMemory) {
			status = reports.ExitInconclusive
		}
	}
	os.Exit(int(status))
}

// app is a running Program. Each command is a method, in a file of its own.
type app struct {
	Program
	progress *reports.Progress
}

// exitStatus ends a command that has printed its own result. Any other error is
// bad usage or bad input.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

func (a *app) main(ctx context.Context, args []string) error {
	if len(a.Systems) == 0 || a.Runtimes == nil || len(a.Runtimes("")) == 0 {
		return errors.New("this binary's cli.Program needs at least one system and one runtime")
	}
	start := slices.Concat([]string{"list"}, a.Examples[:min(1, len(a.Examples))])
	return runApp(ctx, &cli.App{
		Name: a.Name, HelpName: a.Name, Version: buildinfo.Version(),
		Usage: "find out how stale a storage cluster's reads get, and whether anything vanishes",
		Description: "Start with:" + a.commandLines(start) +
			"\n\nExit status: 0 held, or only known bugs; 1 violated; 2 bad usage or input; 3 inconclusive.",
		Commands: a.withExamples(
			a.listCommand(), a.showCommand(), a.verbsCommand(), a.runCommand(), checkCommand(), reportCommand(),
			a.gateCommand(), a.exploreCommand(), a.sweepCommand(), a.shrinkCommand(), a.exportCommand(), a.bisectCommand(), a.upCommand(),
			a.initCommand(), a.doctorCommand(), a.cleanCommand(), completionCommand(),
		),
		EnableBashCompletion:      true,
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {},
	}, args)
}

// interruptible returns a context that ends at the first Ctrl-C, so that a run can
// clean up and save its result. A second Ctrl-C kills the process, and its nodes with it.
func interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A closed pipe, as in "stalemate run ... | head", must not end the run before its result is saved.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		<-signals
		signal.Stop(signals)
		cancel(errors.New("interrupted"))
	}()
	return ctx
}
