// Command stalemate starts real storage clusters, injects faults, and measures
// how stale reads got and whether anything vanished.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/docker"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference"
	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb"
	"github.com/stalemate-dev/stalemate/reports"
)

func systems() []cluster.System {
	return []cluster.System{
		rocksdb.New(),
		hugegraph.New(reference.New()),
	}
}

// runtimes are in the order that --runtime auto tries them.
func runtimes(image string) []cluster.Runtime {
	return []cluster.Runtime{docker.New(image), process.New()}
}

func commands() []*cli.Command {
	return []*cli.Command{
		listCommand(),
		showCommand(),
		runCommand(),
		checkCommand(),
		reportCommand(),
		exploreCommand(),
		shrinkCommand(),
		bisectCommand(),
		upCommand(),
		doctorCommand(),
		cleanCommand(),
		completionCommand(),
	}
}

// exitStatus ends a command that has said all that it has to. Any other error
// is bad usage or bad input.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

func main() {
	app := &cli.App{
		Name:    "stalemate",
		Usage:   "find out how stale a storage cluster's reads get, and whether anything vanishes",
		Version: version(),
		Description: `Start with:
   stalemate list
   stalemate run rocksdb/stale-after-flush

Exit status: 0 held, or only known bugs; 1 violated; 2 bad usage or input; 3 inconclusive.`,
		Commands:                  commands(),
		EnableBashCompletion:      true,
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {},
	}
	err := runApp(interruptible(), app, os.Args)
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		reports.Terminal{Out: os.Stderr}.Error(err)
		os.Exit(reports.ExitUsage)
	}
}

// interruptible ends at the first Ctrl-C, so that a run can clean up and keep
// what it has. A second one kills the harness, and the nodes end with it.
func interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A reader that has gone, as in "stalemate run ... | head", must not cost the run its result.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		<-signals
		signal.Stop(signals)
		cancel(errors.New("interrupted"))
	}()
	return ctx
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
