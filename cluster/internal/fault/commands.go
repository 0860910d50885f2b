package fault

import (
	"context"
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/stalemate-dev/stalemate/cluster/internal/child"
)

// Commands are the user's own way to one fault. Prove exits with 0 while the fault is in force.
type Commands struct {
	Inject []string `yaml:"inject"`
	Prove  []string `yaml:"prove"`
	Undo   []string `yaml:"undo"`
}

// On returns the commands as a fault on one node. They run in dir, with the node's placeholders
// filled in, and with some more variables as NAME=VALUE.
func (c *Commands) On(dir string, placeholders *strings.Replacer, variables ...string) Fault {
	return commandFault{c, dir, placeholders, variables}
}

type commandFault struct {
	commands *Commands
	dir      string
	fill     *strings.Replacer
	env      []string
}

func (c commandFault) words(command []string) (words []string) {
	for _, word := range command {
		words = append(words, c.fill.Replace(word))
	}
	return words
}

func (c commandFault) Describe(context.Context) (string, error) {
	show := func(command []string) string { return shellquote.Join(c.words(command)...) }
	return fmt.Sprintf("runs %s; proves it by %s; undoes it by %s", show(c.commands.Inject), show(c.commands.Prove), show(c.commands.Undo)), nil
}

func (c commandFault) run(ctx context.Context, command []string) error {
	words := c.words(command)
	cmd := child.Command(ctx, words[0], words[1:]...)
	var output strings.Builder
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.dir, &output, &output
	cmd.Env = append(cmd.Environ(), c.env...)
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

func (c commandFault) Inject(ctx context.Context) (proof string, err error) {
	if c.run(ctx, c.commands.Prove) == nil {
		return "", Untouched(fmt.Errorf(`"prove:" passes before the fault, so it proves nothing: %s`, shellquote.Join(c.words(c.commands.Prove)...)))
	}
	if err := c.run(ctx, c.commands.Inject); err != nil {
		return "", err
	}
	return shellquote.Join(c.words(c.commands.Prove)...) + " began to pass", Until(ctx, func() error { return c.run(ctx, c.commands.Prove) })
}

func (c commandFault) Undo(ctx context.Context) (proof string, err error) {
	if err := c.run(ctx, c.commands.Undo); err != nil {
		return "", err
	}
	return shellquote.Join(c.words(c.commands.Prove)...) + " no longer passes", Until(ctx, func() error {
		if c.run(ctx, c.commands.Prove) == nil || ctx.Err() != nil {
			return fmt.Errorf(`"prove:" still passes after %s`, c.commands.Undo[0])
		}
		return nil
	})
}
