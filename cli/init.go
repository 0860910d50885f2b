package cli

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"path/filepath"

	"github.com/kballard/go-shellquote"
	"github.com/urfave/cli/v2"
)

//go:embed starter
var starter embed.FS

// starterFiles says where each file of the starter goes.
var starterFiles = []struct{ from, to string }{
	{"kv.system.yaml", "kv.system.yaml"},
	{"crashes.yaml", "crashes.yaml"},
	{"server.py", "server.py"},
	{"driver.py", "driver.py"},
	{"workflow.yml", ".github/workflows/stalemate.yml"},
}

func (a *app) initCommand() *cli.Command {
	return &cli.Command{
		Name: "init", Usage: "write a working system file, scenario and CI workflow to start from", ArgsUsage: "[FOLDER]",
		Description: "They test a small server in Python, which is written too. No file is overwritten.",
		Action:      withOperands(0, 1, a.writeStarter),
	}
}

func (a *app) writeStarter(c *cli.Context) error {
	dir := cmp.Or(c.Args().First(), ".")
	for _, file := range starterFiles {
		if _, err := os.Lstat(filepath.Join(dir, file.to)); err == nil {
			return fmt.Errorf("%s is there already, so nothing was written; name another folder", filepath.Join(dir, file.to))
		}
	}
	for _, file := range starterFiles {
		path := filepath.Join(dir, file.to)
		text, err := starter.ReadFile("starter/" + file.from)
		if err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o777)); err == nil {
			err = os.WriteFile(path, text, 0o666)
		}
		if err != nil {
			return err
		}
		fmt.Println("wrote", path)
	}
	system, scenario := shellquote.Join(filepath.Join(dir, "kv.system.yaml")), shellquote.Join(filepath.Join(dir, "crashes.yaml"))
	fmt.Println("\nNext:" + a.commandLines([]string{"doctor " + system, "run " + scenario, "explore " + system}))
	return nil
}
