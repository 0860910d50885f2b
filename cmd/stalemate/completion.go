package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/workflows"
)

// Each script asks the binary what can follow the command, so none goes out of date.
type shell struct{ name, script string }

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
		Description: `Examples:
   source <(stalemate completion bash)
   stalemate completion fish | source`,
		BashComplete: func(*cli.Context) {
			for _, s := range shells {
				fmt.Println(s.name)
			}
		},
		Action: func(c *cli.Context) error {
			names, err := operands(c, 1, 1)
			if err != nil {
				return err
			}
			s, err := spell.Find("shell", names[0], shells, func(s shell) string { return s.name })
			fmt.Print(s.script)
			return err
		},
	}
}

func completeScenarios(c *cli.Context) {
	if strings.HasPrefix(os.Args[len(os.Args)-2], "-") {
		cli.DefaultCompleteWithFlags(c.Command)(c)
		return
	}
	all, _ := workflows.List()
	for _, s := range all {
		fmt.Println(s.Name)
	}
}
