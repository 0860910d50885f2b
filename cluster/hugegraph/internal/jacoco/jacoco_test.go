package jacoco

import (
	"archive/zip"
	"bufio"
	"bytes"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster/internal/ports"
	"github.com/stalemate-dev/stalemate/internal/coverage"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// program calls the method that each line of its input names. Its verbs stand for further members, a text and a number.
const program = `package org.apache.hugegraph;
public class Main {
  %s
  static String kept(int n) {
    try {
      switch (n) { case 1: return "one"; case 2: return "two"; case 3: return "three"; }
      switch (n) { case 10: return "ten"; case 1000: return "many" + n; }
      return String.valueOf(2.5 * n + 10000000000L);
    } catch (RuntimeException e) { return "none"; }
  }
  static Runnable later(int n) { return () -> kept(n); }
  static String joined(int n, byte[][] b) { return "%s" + n; }
  static int branched(String s) {
    if (s.isEmpty()) {
      return -1;
    }
    return %d;
  }
  public static void main(String[] args) throws Exception {
    var in = new java.io.BufferedReader(new java.io.InputStreamReader(System.in));
    for (String line; (line = in.readLine()) != null; ) {
      System.out.println(line.equals("joined") ? joined(1, null) : kept(branched(line)));
    }
  }
}`

func build(t *testing.T, members, text string, number int) []string {
	t.Helper()
	for _, tool := range []string{"javac", "mvn"} {
		_, err := exec.LookPath(tool)
		testenv.Need(t, err)
	}
	dir := t.TempDir()
	source, classes, file := filepath.Join(dir, "Main.java"), filepath.Join(dir, "classes"), filepath.Join(dir, "main.jar")
	check(t, os.WriteFile(source, fmt.Appendf(nil, program, members, text, number), 0o666))
	if output, err := exec.Command("javac", "-J-XX:TieredStopAtLevel=1", "--release", "11", "-d", classes, source).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	var data bytes.Buffer
	jar := zip.NewWriter(&data)
	check(t, jar.AddFS(os.DirFS(classes)))
	check(t, jar.Close())
	check(t, os.WriteFile(file, data.Bytes(), 0o666))
	return []string{file}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAMeterNamesTheChangedMethodsAndWhichRan(t *testing.T) {
	// These push every other constant far down the pool, every line down the file, and the number of a lambda up.
	var constants []string
	for i := range 300 {
		constants = append(constants, fmt.Sprintf("%q", fmt.Sprint("text ", i)))
	}
	base, patched := build(t, "", "a", 1), build(t, "static String[] added() { return new String[] {"+strings.Join(constants, ",")+"}; }\n\nstatic Runnable task() { return () -> added(); }", "b", 2)
	m, err := Open(t.Context(), "java", Jars{"server": patched, "pd": base}, Jars{"server": base, "pd": base}, t.TempDir(), testenv.Quiet{})
	check(t, err)
	d := m.Difference()
	want := []coverage.Change{
		{Name: "Main.added()", Kind: "code", Blocks: 1}, {Name: "Main.branched(String)", Kind: "code", Blocks: 3}, {Name: "Main.joined(int, byte[][])", Kind: "code", Blocks: 1},
		{Name: "Main.lambda$task$0()", Kind: "code", Blocks: 1}, {Name: "Main.task()", Kind: "code", Blocks: 1},
	}
	if d.Equal || !slices.Equal(d.Changes, want) || !slices.Equal(d.Roles, []string{"server"}) || !slices.Equal(d.Classes, []string{"org.apache.hugegraph.Main"}) {
		t.Fatalf("%+v", d)
	}

	var port uint16
	var claims ports.Claims
	check(t, claims.Claim(&port))
	defer claims.Release()
	probe := &Probe{meter: m}
	flags := probe.Flags("server", netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), port))
	cmd := exec.CommandContext(t.Context(), "java", append(flags, "-cp", patched[0], "org.apache.hugegraph.Main")...)
	in, err := cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	defer func() { _, _ = in.Close(), cmd.Wait() }()
	answers := bufio.NewScanner(out)
	call := func(method string) {
		if _, err := fmt.Fprintln(in, method); err != nil || !answers.Scan() {
			t.Fatal("the program has ended: ", err)
		}
	}
	m.Aim()
	call("branched")
	if reach := probe.Take(); !slices.Equal(reach.Aimed, []int{1}) {
		t.Errorf("the first run reached %+v", reach)
	}
	call("joined")
	probe.Spoil()
	if reach := probe.Take(); reach.Aimed != nil {
		t.Errorf("a spoiled run reached %+v", reach)
	}
	for evenSpoiled, want := range map[bool][]int{false: {0, 2, 0, 0, 0}, true: {0, 2, 1, 0, 0}} {
		if got, err := m.ChangesReached(evenSpoiled); err != nil || !slices.Equal(got, want) {
			t.Errorf("with spoiled runs %t, the lines that ran are %v: %v", evenSpoiled, got, err)
		}
	}

	if same, err := Open(t.Context(), "java", Jars{"pd": base}, Jars{"pd": base}, t.TempDir(), testenv.Quiet{}); err != nil || !same.Difference().Equal {
		t.Errorf("a build against itself: %v", err)
	}
}
