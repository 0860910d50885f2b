package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/workflows"
)

// shell has a completion script, in which the binary's own name replaces "stalemate".
// Each script asks the binary what can follow the command, so none goes out of date.
type shell struct{ name, script string }

func (s shell) String() string { return s.name }

const bashCompletion = `_stalemate() {
  local word=${COMP_WORDS[COMP_CWORD]} asked=()
  if ((COMP_CWORD > 1)); then
    asked=("${COMP_WORDS[1]}")
    [[ $word == -* ]] && asked+=(-)
  fi
  COMPREPLY=($(compgen -W "$("${COMP_WORDS[0]}" "${asked[@]}" ` + completionFlag + ` 2>/dev/null)" -- "$word"))
}
complete -o default -F _stalemate stalemate
`

var shells = []shell{
	{"bash", bashCompletion},
	{"zsh", "autoload -U +X compinit bashcompinit && compinit && bashcompinit\n" + bashCompletion},
	{"fish", `function __stalemate
  set -l asked (commandline -opc)[2..2]
  string match -q -- '-*' (commandline -ct); and set -a asked -
  stalemate $asked ` + completionFlag + ` 2>/dev/null
end
complete -c stalemate -a '(__stalemate)'
`},
}

func completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", Usage: "print a script that completes commands, flags and scenarios", ArgsUsage: "bash|zsh|fish",
		BashComplete: complete(func() []string { return namesOf(shells, shell.String) }),
		Action: withOperands(1, 1, func(c *cli.Context) error {
			s, err := spell.Find("shell", c.Args().First(), shells, shell.String)
			fmt.Print(strings.ReplaceAll(s.script, "stalemate", c.App.Name))
			return err
		}),
	}
}

// complete offers the command's flags after a dash, and otherwise its operands.
func complete(operands func() []string) cli.BashCompleteFunc {
	return func(c *cli.Context) {
		if strings.HasPrefix(os.Args[len(os.Args)-2], "-") {
			cli.DefaultCompleteWithFlags(c.Command)(c)
		} else {
			fmt.Println(strings.Join(operands(), "\n"))
		}
	}
}

func (a *app) systemNames() []string { return namesOf(a.Systems, cluster.System.Name) }

func (a *app) scenarioNames() []string {
	all, _ := a.Catalog.List()
	return namesOf(all, func(s workflows.Listing) string { return s.Name })
}
