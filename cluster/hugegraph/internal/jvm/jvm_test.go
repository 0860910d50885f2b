package jvm

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/magiconair/properties"
	"pgregory.net/rapid"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

type silent struct{}

func (silent) Note(string)   {}
func (silent) Status(string) {}

func write(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
}

// zipped takes names and contents in turn.
func zipped(files ...string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for file := range slices.Chunk(files, 2) {
		w, _ := archive.Create(file[0])
		_, _ = w.Write([]byte(file[1]))
	}
	archive.Close()
	return out.Bytes()
}

func TestFindJarInEachLayout(t *testing.T) {
	for _, c := range []struct{ role, jar, release string }{
		{topology.PD, "apache-hugegraph-pd-incubating-1.7.0/lib/hg-pd-service-1.7.0.jar", "1.7.0"},
		{topology.PD, "hugegraph-pd/hg-pd-service/target/hg-pd-service-1.8.0-SNAPSHOT.jar", "1.8.0"},
		{topology.Store, "lib/hg-store-node-1.5.0.jar", "1.5.0"},
		{topology.Server, "hugegraph-server/apache-hugegraph-server-incubating-1.7.0/lib/hugegraph-dist-1.7.0.jar", "1.7.0"},
		{topology.Server, "hugegraph-server/hugegraph-dist/target/hugegraph-dist-1.7.0.jar", ""},
		{topology.PD, "lib/hg-pd-service-1.7.0-sources.jar", ""},
	} {
		root := filepath.Join(t.TempDir(), "my [build]")
		write(t, filepath.Join(root, c.jar), nil)
		jar, release, err := findJar(root, c.role)
		if c.release == "" {
			if err == nil || !strings.Contains(err.Error(), "after mvn package") {
				t.Errorf("%s: got %s, %v; want advice", c.jar, jar, err)
			}
		} else if err != nil || !strings.HasSuffix(jar, c.jar) || release.String() != c.release {
			t.Errorf("%s: got %s, %v, %v", c.jar, jar, release, err)
		}
	}
}

func TestRebuiltJarReplacesItsUnpackedCopy(t *testing.T) {
	t.Setenv("STALEMATE_CACHE", t.TempDir())
	root := t.TempDir()
	build := func(class string, at time.Time) *program {
		path := filepath.Join(root, "lib/hg-pd-service-1.7.0.jar")
		write(t, path, zipped(
			"META-INF/MANIFEST.MF", "Start-Class: org.example.Lo\r\n ng\r\n",
			"BOOT-INF/classes/A.class", class,
			"BOOT-INF/lib/z.jar", "",
			"BOOT-INF/lib/../../escaped.jar", "",
			"BOOT-INF/lib/rocksdbjni-6.jar", string(zipped(rocksDBLibrary, "native")),
		))
		if err := os.Chtimes(path, at, at); err != nil {
			t.Fatal(err)
		}
		p, err := newProgram(t.Context(), root, topology.PD, silent{})
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	old, p := build("old", time.Unix(1, 0)), build("new", time.Unix(2, 0))
	want := []string{filepath.Join(p.dir, ownJar), filepath.Join(p.dir, "z.jar"), filepath.Join(p.dir, "rocksdbjni-6.jar")}
	if p.main != "org.example.Long" || !slices.Equal(p.classPath, want) || len(p.natives) != 1 {
		t.Fatalf("got %+v", p)
	}
	own, err := zip.OpenReader(p.classPath[0])
	if err != nil {
		t.Fatal(err)
	}
	defer own.Close()
	if class, err := fs.ReadFile(own, "A.class"); string(class) != "new" {
		t.Errorf("A.class is %q, %v", class, err)
	}
	if _, err := os.Stat(old.dir); err == nil {
		t.Error("the earlier build is still in the cache")
	}
}

func TestServerJarOrder(t *testing.T) {
	lib := t.TempDir()
	var want []string
	for _, name := range []string{"log4j-slf4j-impl-2.jar", "hugegraph-api.jar", "hugegraph-core.jar", "asm.jar", "log4j-api.jar"} {
		want = append(want, filepath.Join(lib, name))
		write(t, filepath.Join(lib, name), nil)
	}
	if got := serverJars(lib); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestFindJava(t *testing.T) {
	for version, suits := range map[string]bool{"1.8.0_392": false, "11.0.2": true, "17": true, "21.0.1": false} {
		home := t.TempDir()
		write(t, filepath.Join(home, "bin/java"), []byte("#!/bin/sh\necho 'openjdk full version \""+version+"+9\"' >&2\n"))
		if err := os.Chmod(filepath.Join(home, "bin/java"), 0o755); err != nil {
			t.Fatal(err)
		}
		if _, err := FindJava(home, "Gremlin"); suits && strings.Contains(fmt.Sprint(err), "Gremlin needs Java 11") != (version == "17") {
			t.Errorf("Gremlin on Java %s: %v", version, err)
		}
		if _, err := FindJava(filepath.Join(home, "bin/java"), ""); (err == nil) != suits {
			t.Errorf("Java %s: %v", version, err)
		}
		links := t.TempDir()
		if err := errors.Join(os.Mkdir(links+"/bin", 0o777), os.Symlink(home+"/bin/java", links+"/bin/java")); err != nil {
			t.Fatal(err)
		}
		if java, _ := FindJava(links, ""); java.Home != home {
			t.Errorf("through a link to Java %s, found %+v", version, java)
		}
		t.Setenv("JAVA_HOME", home)
		if java, _ := FindJava("", ""); (java.Home == home) != suits {
			t.Errorf("with JAVA_HOME at Java %s, found %+v", version, java)
		}
	}
}

func TestAnyValueStaysOneProperty(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.RuneFrom([]rune("a =:#\\\n\r${}é図"))).Draw(t, "value")
		loader := properties.Loader{Encoding: properties.ISO_8859_1, DisableExpansion: true}
		read, err := loader.LoadBytes(render(config{"k": "default"}, config{"k": value}))
		if got, _ := read.Get("k"); err != nil || read.Len() != 1 || got != value {
			t.Fatalf("read %v, %v", read, err)
		}
	})
}

func TestReasons(t *testing.T) {
	log := "12:00 INFO [main] A - starting\n12:01 ERROR [main] A - it broke\njava.lang.IllegalStateException: outer\n\tat a.B(B.java:1)\nCaused by: java.net.BindException: in use\n\t... 3 more\n12:02 INFO [main] A - bye\n"
	want := []string{"12:01 ERROR [main] A - it broke", "java.lang.IllegalStateException: outer", "Caused by: java.net.BindException: in use"}
	if got := reasons(log); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if got := reasons("only\nthis\n"); !slices.Equal(got, []string{"only", "this"}) {
		t.Errorf("with no complaint, got %q", got)
	}
}
