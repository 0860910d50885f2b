package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/internal/spell"
)

const completionFlag = "--generate-bash-completion"

// runApp accepts flags before or after the operands, which urfave/cli alone does
// not. For a misspelt command or flag, it suggests the nearest one.
func runApp(ctx context.Context, app *cli.App, args []string) error {
	for _, c := range app.Commands {
		c.HideHelpCommand = true
		c.OnUsageError = func(c *cli.Context, err error, _ bool) error { return usageError(c, err) }
	}
	if len(args) < 2 || args[len(args)-1] == completionFlag ||
		slices.Contains([]string{"help", "h", "-h", "--help", "-help", "-v", "--version", "-version"}, args[1]) {
		return app.RunContext(ctx, args)
	}
	at := commandPosition(app, args[1:]) + 1
	command, err := spell.Find("command", args[at], app.Commands, func(c *cli.Command) string { return c.Name })
	if err != nil {
		return err
	}
	flags, operands, err := sortArgs(command, slices.Concat(args[1:at], args[at+1:]))
	if err != nil {
		return err
	}
	if slices.Contains(flags, "--help") {
		operands = nil
	}
	return app.RunContext(ctx, slices.Concat([]string{args[0], command.Name}, flags, []string{"--"}, operands))
}

// commandPosition finds the command after any flags that were put before it.
func commandPosition(app *cli.App, args []string) int {
	if !strings.HasPrefix(args[0], "-") {
		return 0
	}
	return max(0, slices.IndexFunc(args, func(arg string) bool { return app.Command(arg) != nil }))
}

func sortArgs(command *cli.Command, args []string) (flags, operands []string, err error) {
	known := append(slices.Clip(command.Flags), cli.HelpFlag)
	given := map[string]string{}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			return flags, append(operands, args[i+1:]...), nil
		}
		if arg == "-" || !strings.HasPrefix(arg, "-") {
			operands = append(operands, arg)
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if name == "h" {
			name = "help"
		}
		flag, err := spell.Find("flag", "--"+name, known, func(f cli.Flag) string { return "--" + f.Names()[0] })
		if err != nil {
			return nil, nil, err
		}
		arg = "--" + flag.Names()[0]
		if _, isBool := flag.(*cli.BoolFlag); !isBool && !hasValue {
			i++
			if i == len(args) {
				return nil, nil, fmt.Errorf("%s needs a value", arg)
			}
			value, hasValue = args[i], true
		}
		_, repeats := flag.(*cli.StringSliceFlag)
		if earlier, twice := given[arg]; twice && !repeats && earlier != value {
			return nil, nil, fmt.Errorf("%s is given twice, as %.60q and %.60q; it takes one value", arg, earlier, value)
		}
		given[arg] = value
		if hasValue {
			arg += "=" + value
		}
		flags = append(flags, arg)
	}
	return flags, operands, nil
}

func checkOperands(c *cli.Context, least, most int) error {
	if n := c.NArg(); n < least || n > most {
		return usageError(c, errors.New(strings.TrimSpace("usage: "+c.App.Name+" "+c.Command.Name+" "+c.Command.ArgsUsage)))
	}
	return nil
}

// withOperands runs an action only if the command has from least to most operands.
func withOperands(least, most int, action cli.ActionFunc) cli.ActionFunc {
	return func(c *cli.Context) error {
		if err := checkOperands(c, least, most); err != nil {
			return err
		}
		return action(c)
	}
}

// usageError points to the command's help.
func usageError(c *cli.Context, err error) error {
	return fmt.Errorf("%w; see %s %s --help", err, c.App.Name, c.Command.Name)
}
