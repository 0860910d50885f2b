package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// examples suit every binary. A Program adds those that name its systems.
var examples = []string{
	"list --json",
	"run my.yaml --seed 7 --repeat 5",
	"run my.yaml --vary 'steps.catch-up.every=[10ms, 50ms, 200ms]'",
	"gate kv/kv.system.yaml --for 1m",
	"gate kv/kv.system.yaml --build new/server --against base/server --scenarios kv --out gate",
	"check runs/20261225-120000-my",
	"check history.jsonl --check staleness=12s --check lost-reads",
	"check - --check linearizable < jepsen.edn.gz",
	"report runs/20261225-120000-my",
	"report runs/*bench* --out compared.html --out latency.csv",
	"report shard-1 shard-2 --out night --baseline last-night --gate",
	"shrink runs/20261225-120000-my --out bug.yaml",
	"shrink my.yaml --kind lost-read --for 5m --out bug.yaml",
	"export runs/20261225-120000-my > bug.md",
	"bisect flaky.yaml --repeat 5 --json",
	"init kv",
	"doctor kv/kv.system.yaml",
	"doctor --json",
	"clean",
	"completion bash > completion.bash && source completion.bash",
	"completion fish | source",
}

// withExamples ends each command's description with its examples.
func (a *app) withExamples(commands ...*cli.Command) []*cli.Command {
	for _, c := range commands {
		own := slices.DeleteFunc(slices.Concat(a.Examples, examples), func(line string) bool {
			return !strings.HasPrefix(line+" ", c.Name+" ")
		})
		if len(own) > 0 {
			c.Description = strings.TrimSpace(c.Description + "\nExamples:" + a.commandLines(own))
		}
	}
	return commands
}

func (a *app) commandLines(lines []string) string {
	lead := "\n   " + a.Name + " "
	return lead + strings.Join(lines, lead)
}
