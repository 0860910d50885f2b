package jvm

import (
	"archive/zip"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

const (
	// indexName lists an unpacked program's main class, then its jars in order.
	indexName = "index"
	ownJar    = "classes.jar"
)

var (
	startClass = regexp.MustCompile(`(?m)^Start-Class: (\S+)`)
	// manifestFolds are where a manifest wraps its long lines.
	manifestFolds  = strings.NewReplacer("\r\n ", "", "\n ", "")
	rocksDBLibrary = map[string]string{"amd64": "librocksdbjni-linux64.so", "arm64": "librocksdbjni-linux-aarch64.so"}[runtime.GOARCH]
)

// unpack turns a Spring Boot jar into ordinary ones, in the order that it loads them.
func unpack(fat, dir string) error {
	archive, err := zip.OpenReader(fat)
	if err != nil {
		return err
	}
	defer archive.Close()
	manifest, _ := fs.ReadFile(archive, "META-INF/MANIFEST.MF")
	main := startClass.FindStringSubmatch(manifestFolds.Replace(string(manifest)))
	if main == nil {
		return errors.New("it is not a Spring Boot jar")
	}
	jars := []string{ownJar}
	err = writeJar(filepath.Join(dir, ownJar), func(own *zip.Writer) (err error) {
		for _, f := range archive.File {
			if name, ok := strings.CutPrefix(f.Name, "BOOT-INF/classes/"); ok && name != "" {
				renamed := *f
				renamed.Name = name
				err = own.Copy(&renamed)
			} else if folder, name := path.Split(f.Name); folder == "BOOT-INF/lib/" && path.Ext(name) == ".jar" {
				jars = append(jars, name)
				err = extractJar(archive, f.Name, dir)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return writeIndex(dir, main[1], jars)
}

// extractJar also takes out RocksDB's library, which tells a container what it
// must have, and which each JVM would otherwise inflate for itself.
func extractJar(from fs.FS, name, dir string) error {
	if err := extract(from, name, dir); err != nil || !strings.HasPrefix(path.Base(name), "rocksdbjni") {
		return err
	}
	jar, err := zip.OpenReader(filepath.Join(dir, path.Base(name)))
	if err != nil {
		return err
	}
	defer jar.Close()
	return extract(jar, rocksDBLibrary, dir)
}

func extract(from fs.FS, name, dir string) error {
	content, err := fs.ReadFile(from, name)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, path.Base(name)), content, 0o777)
}

func writeJar(path string, fill func(*zip.Writer) error) error {
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	jar := zip.NewWriter(out)
	return errors.Join(fill(jar), jar.Close(), out.Close())
}

func writeIndex(dir, main string, jars []string) error {
	return os.WriteFile(filepath.Join(dir, indexName), []byte(main+"\n"+strings.Join(jars, "\n")), 0o666)
}
