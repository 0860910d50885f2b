package attach

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/stalemate-dev/stalemate/cluster/internal/child"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

const proofInterval = 100 * time.Millisecond

// commands are the user's own way to one fault. Prove exits with 0 while the fault is in force.
type commands struct {
	Inject []string `yaml:"inject"`
	Prove  []string `yaml:"prove"`
	Undo   []string `yaml:"undo"`
}

// commandFault is commands for one node.
type commandFault struct {
	*commands
	dir  string
	fill *strings.Replacer
}

func (c commandFault) words(command []string) (words []string) {
	for _, word := range command {
		words = append(words, c.fill.Replace(word))
	}
	return words
}

func (c commandFault) describe(context.Context) (string, error) {
	show := func(command []string) string { return shellquote.Join(c.words(command)...) }
	return fmt.Sprintf("runs %s; proves it by %s; undoes it by %s", show(c.Inject), show(c.Prove), show(c.Undo)), nil
}

func (c commandFault) run(ctx context.Context, command []string) error {
	words := c.words(command)
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	var output strings.Builder
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.dir, &output, &output, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// A command may start a server, which must outlive it and the harness. It then leaves its output open, which is no failure.
	ended, err := child.Start(cmd)
	if err == nil {
		err = <-ended
	}
	if err != nil && (cmd.ProcessState == nil || !cmd.ProcessState.Success()) {
		return fmt.Errorf("%s: %w: %s", words[0], err, &output)
	}
	return nil
}

func (c commandFault) inject(ctx context.Context) (proof string, err error) {
	if c.run(ctx, c.Prove) == nil {
		return "", untouchedError{fmt.Errorf(`"prove:" passes before the fault, so it proves nothing: %s`, shellquote.Join(c.words(c.Prove)...))}
	}
	if err := c.run(ctx, c.Inject); err != nil {
		return "", err
	}
	return shellquote.Join(c.words(c.Prove)...) + " began to pass", until(ctx, func() error { return c.run(ctx, c.Prove) })
}

func (c commandFault) undo(ctx context.Context) (proof string, err error) {
	if err := c.run(ctx, c.Undo); err != nil {
		return "", err
	}
	return shellquote.Join(c.words(c.Prove)...) + " no longer passes", until(ctx, func() error {
		if c.run(ctx, c.Prove) == nil || ctx.Err() != nil {
			return fmt.Errorf(`"prove:" still passes after %s`, c.Undo[0])
		}
		return nil
	})
}

// until tries until that works or ctx ends.
func until(ctx context.Context, try func() error) (last error) {
	for {
		err := try()
		if err == nil {
			return nil
		} else if last == nil || ctx.Err() == nil {
			last = err
		}
		if ended := pace.Sleep(ctx, proofInterval); ended != nil {
			return fmt.Errorf("%w: %w", ended, last)
		}
	}
}
