package cli

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/urfave/cli/v2"

	"github.com/stalemate-dev/stalemate/internal/ownfile"
)

//go:embed starter
var starter embed.FS

// The starter's files that commands name.
const (
	starterSystem   = "kv.system.yaml"
	starterScenario = "crashes.yaml"
)

// plainFolder matches the paths that need no quotes in YAML or in a shell.
var plainFolder = regexp.MustCompile(`^[\w./-]+$`)

func (a *app) initCommand() *cli.Command {
	return &cli.Command{
		Name: "init", Usage: "write a working system file, scenario and CI workflow to start from", ArgsUsage: "[FOLDER]",
		Description: "They test a small server in Python, which is written too. The workflow goes at the root of the repository. No file is overwritten.",
		Action:      withOperands(0, 1, a.writeStarter),
	}
}

func (a *app) writeStarter(c *cli.Context) error {
	dir := cmp.Or(c.Args().First(), ".")
	type file struct{ path, text string }
	var files []file
	for _, name := range []string{starterSystem, starterScenario, "server.py", "driver.py"} {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s is there already, so nothing was written; name another folder", path)
		}
		files = append(files, file{path, starterText(name)})
	}
	root, fromRoot, err := repositoryOf(dir)
	if err != nil {
		return err
	} else if strings.Contains(fromRoot, "${{") {
		return fmt.Errorf("GitHub would take part of %s for an expression; name another folder", fromRoot)
	}
	for _, f := range append(files, file{ownfile.Pick(filepath.Join(root, ".github/workflows/stalemate.yml")), starterWorkflow(fromRoot)}) {
		if err := os.MkdirAll(filepath.Dir(f.path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(f.path, []byte(f.text), 0o666); err != nil {
			return err
		}
		fmt.Println("wrote", f.path)
	}
	system, scenario := shellquote.Join(filepath.Join(dir, starterSystem)), shellquote.Join(filepath.Join(dir, starterScenario))
	fmt.Println("\nNext:" + a.commandLines([]string{"gate " + system, "doctor " + system, "run " + scenario}))
	return nil
}

func starterText(name string) string {
	text, _ := starter.ReadFile("starter/" + name) // it is embedded
	return string(text)
}

// repositoryOf returns the root of the repository that a folder is or will be in, and the folder's path
// from there. With no repository, the root is the working folder if the folder is inside that.
func repositoryOf(dir string) (root, fromRoot string, err error) {
	working, err := os.Getwd()
	if err != nil {
		return "", "", err
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(working, dir)
	}
	if root = filepath.Clean(dir); strings.HasPrefix(root, working+"/") {
		root = working
	}
	for above := filepath.Clean(dir); above != "/"; above = filepath.Dir(above) {
		if _, err := os.Stat(filepath.Join(above, ".git")); err == nil {
			root = above
			break
		}
	}
	if fromRoot, err = filepath.Rel(root, dir); err == nil {
		root, err = filepath.Rel(working, root)
	}
	return root, fromRoot, err
}

// starterWorkflow returns the workflow for a starter in a folder of the repository.
func starterWorkflow(folder string) string {
	var workflow strings.Builder
	for line := range strings.Lines(starterText("workflow.yml")) {
		if indent, command, runs := strings.Cut(strings.TrimSuffix(line, "\n"), "run: stalemate "); runs {
			for _, name := range []string{starterSystem, starterScenario} {
				path := filepath.Join(folder, name)
				if strings.HasPrefix(path, "-") {
					path = "./" + path
				}
				command = strings.Replace(command, " "+name, " "+shellquote.Join(path), 1)
			}
			command = "stalemate " + command
			if !plainFolder.MatchString(folder) {
				command = strconv.Quote(command)
			}
			line = indent + "run: " + command + "\n"
		}
		workflow.WriteString(line)
	}
	return workflow.String()
}
