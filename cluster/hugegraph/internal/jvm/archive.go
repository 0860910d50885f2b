package jvm

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/child"
	"github.com/stalemate-dev/stalemate/cluster/internal/fetch"
)

const (
	classListName = "classes.list"
	archiveName   = "classes.jsa"
)

// archive is a program's classes, parsed once and mapped by every later JVM.
// The first cluster to run the program lists which classes it loads.
type archive struct {
	java    Java
	program *program
	// entry is its place in the cache, and dir that entry's folder.
	entry, dir string
	// made says that it was there before this run.
	made bool
}

func findArchive(java Java, p *program) (*archive, error) {
	stamp, err := fingerprint(java.vm())
	if err != nil {
		return nil, err
	}
	a := &archive{java: java, program: p, entry: p.entry + "-java-" + stamp}
	a.made = fetch.Cached(a.entry)
	a.dir, err = fetch.Dir(a.entry)
	return a, err
}

// flags make a JVM use the archive, or gather what it takes to make it. A JVM
// that cannot use an archive runs without it.
func (a *archive) flags() []string {
	if a.made {
		return []string{"-Xshare:auto", "-XX:SharedArchiveFile=" + filepath.Join(a.dir, archiveName)}
	}
	return []string{"-XX:DumpLoadedClassList=" + classListName}
}

// make builds the archive from the list of a node that has started in nodeDir.
func (a *archive) make(ctx context.Context, nodeDir string, progress cluster.Progress) error {
	_, err := fetch.Ensure(ctx, a.entry, progress, func(dir string) error {
		list, err := os.ReadFile(filepath.Join(nodeDir, classListName))
		if err != nil {
			return err
		}
		// The node is still running, and may be half way through a line.
		if err := os.WriteFile(filepath.Join(dir, classListName), list[:bytes.LastIndexByte(list, '\n')+1], 0o666); err != nil {
			return err
		}
		args := append([]string{"-Xshare:dump", "-Xmx512m", "-XX:SharedClassListFile=" + classListName, "-XX:SharedArchiveFile=" + archiveName}, moduleFlags...)
		cmd := exec.CommandContext(ctx, a.java.program(), append(args, "-cp", strings.Join(a.program.classPath, ":"))...)
		var output bytes.Buffer
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &output, &output
		if err := child.Run(cmd); err != nil {
			return fmt.Errorf("%w: %s", err, bytes.TrimSpace(output.Bytes()[max(0, output.Len()-300):]))
		}
		return nil
	})
	return err
}
