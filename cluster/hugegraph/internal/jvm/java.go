package jvm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
)

// HugeGraph is compiled for Java 11, and its Server sets a security manager,
// which Java 18 forbids.
const oldestJava, newestJava = 11, 17

var javaVersion = regexp.MustCompile(`full version "(?:1\.)?(\d+)`)

// Java is an installed runtime. The zero value is the one in a node's image.
type Java struct {
	Home    string
	Version int
}

// FindJava returns the runtime at home or, if that is empty, the first suitable
// one of JAVA_HOME, the PATH and the usual folders. Unless it is empty, only11 is why it must be Java 11.
func FindJava(home, only11 string) (Java, error) {
	if home != "" {
		java, err := inspectJava(home)
		if err == nil && only11 != "" && java.Version != oldestJava {
			err = cluster.Unsupported("%s needs Java %d, but cluster.java is Java %d", only11, oldestJava, java.Version)
		}
		return java, err
	}
	homes := []string{os.Getenv("JAVA_HOME")}
	if program, err := exec.LookPath("java"); err == nil {
		homes = append(homes, program)
	}
	for _, pattern := range []string{"/usr/lib/jvm/*", "/usr/java/*", "/opt/java/*", os.Getenv("HOME") + "/.sdkman/candidates/java/*"} {
		found, _ := filepath.Glob(pattern)
		homes = append(homes, found...)
	}
	var unsuitable string
	for _, home := range homes {
		java, err := inspectJava(home)
		if err == nil && (only11 == "" || java.Version == oldestJava) {
			return java, nil
		} else if java.Version != 0 {
			unsuitable = fmt.Sprintf(" (%s is Java %d)", java.Home, java.Version)
		}
	}
	if only11 != "" {
		return Java{}, cluster.Unsupported("%s needs Java %d%s; install it, and set JAVA_HOME or cluster.java", only11, oldestJava, unsuitable)
	}
	return Java{}, fmt.Errorf("HugeGraph needs Java %d to %d%s; install it (Debian and Ubuntu: apt-get install openjdk-17-jre-headless), set JAVA_HOME, or pass an --image that has it", oldestJava, newestJava, unsuitable)
}

// Only11 says what the nodes will do that works on no later Java, if anything. HugeGraph's Groovy
// cannot read later class files, and its authentication calls a method that Java 12 changed.
func Only11(ctx context.Context, nodes []Options, progress cluster.Progress) string {
	for _, n := range nodes {
		if n.Needs.Gremlin {
			return "Gremlin's script engine"
		}
		if !n.Needs.NewGraphs || n.Node.Role != topology.Server {
			continue
		}
		root, err := n.Source.folder(ctx, progress)
		if err != nil {
			return "" // Prepare reports it
		}
		if _, release, err := findJar(root, topology.Server); err == nil && n.authenticatesOn(release) {
			return fmt.Sprintf("creating a graph on %s takes authentication, which", release)
		}
	}
	return ""
}

// inspectJava takes a runtime's folder or its java program.
func inspectJava(path string) (Java, error) {
	if path == "" {
		return Java{}, errors.New("no path")
	}
	program := path
	if info, err := os.Stat(path); err != nil {
		return Java{}, err
	} else if info.IsDir() {
		program = Java{Home: path}.program()
	}
	// A folder such as /usr only links to the runtime.
	program, _ = filepath.EvalSymlinks(program)
	java := Java{Home: filepath.Dir(filepath.Dir(program))}
	// The launcher answers this without starting a JVM. Not every runtime has a release file.
	banner, _ := exec.Command(program, "-fullversion").CombinedOutput()
	m := javaVersion.FindSubmatch(banner)
	if m == nil {
		return Java{}, fmt.Errorf("%s is not a Java runtime: it should have a bin/java that runs", path)
	}
	if java.Version, _ = strconv.Atoi(string(m[1])); java.Version < oldestJava || java.Version > newestJava {
		return java, fmt.Errorf("%s is Java %d; HugeGraph needs %d to %d", path, java.Version, oldestJava, newestJava)
	}
	return java, nil
}

func (j Java) program() string {
	if j.Home == "" {
		return "java"
	}
	return filepath.Join(j.Home, "bin", "java")
}

func (j Java) vm() string { return filepath.Join(j.Home, "lib", "server", "libjvm.so") }

// files returns what a container must have to run it: its home, the folders
// that distributions move its settings to, and the binaries that it loads.
func (j Java) files() (mounts, binaries []string) {
	if j.Home == "" {
		return nil, nil
	}
	folders := []string{j.Home}
	for _, sub := range []string{"conf", "lib"} {
		_ = filepath.WalkDir(filepath.Join(j.Home, sub), func(path string, _ fs.DirEntry, _ error) error {
			target, _ := os.Readlink(path)
			if info, err := os.Stat(target); err == nil && filepath.IsAbs(target) {
				if !info.IsDir() && strings.Count(target, "/") > 2 && strings.HasPrefix(target, "/etc/") {
					target = filepath.Dir(target)
				}
				folders = append(folders, target)
			}
			return nil
		})
	}
	slices.Sort(folders)
	for _, folder := range folders {
		if !slices.ContainsFunc(mounts, func(m string) bool { return strings.HasPrefix(folder+"/", m+"/") }) {
			mounts = append(mounts, folder)
		}
	}
	binaries = []string{j.program(), j.vm()}
	for _, name := range []string{"java", "net", "nio", "zip", "management_ext"} {
		found, _ := filepath.Glob(filepath.Join(j.Home, "lib", "lib"+name+".so"))
		binaries = append(binaries, found...)
	}
	return mounts, binaries
}
