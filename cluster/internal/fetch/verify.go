package fetch

import (
	"archive/zip"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// manifestName is the file in which an entry lists its other files.
const manifestName = ".manifest.json"

// fileSum describes one file of an entry. A CRC is enough against accidents, and
// costs little more than reading the file.
type fileSum struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	CRC  uint32 `json:"crc32"`
}

// fileVersion tells a file from a later one in its place.
type fileVersion struct {
	path     string
	size     int64
	modified time.Time
}

// checksums holds each fileVersion's CRC, so that a process reads a file once.
var checksums sync.Map

func sum(dir, name string) (fileSum, error) {
	f, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return fileSum{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return fileSum{}, err
	}
	version := fileVersion{f.Name(), info.Size(), info.ModTime()}
	crc, known := checksums.Load(version)
	if !known {
		hash := crc32.NewIEEE()
		if _, err := io.Copy(hash, f); err != nil {
			return fileSum{}, err
		}
		crc = hash.Sum32()
		checksums.Store(version, crc)
	}
	return fileSum{name, info.Size(), crc.(uint32)}, nil
}

// eachFile visits the regular files under dir, by their relative names.
func eachFile(dir string, visit func(name string) error) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || !e.Type().IsRegular() {
			return err
		}
		return visit(name)
	})
}

func writeManifest(dir string) error {
	var files []fileSum
	err := eachFile(dir, func(name string) error {
		file, err := sum(dir, name)
		files = append(files, file)
		return err
	})
	if err != nil {
		return err
	}
	text, err := json.Marshal(files)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, manifestName), text, 0o666)
}

// verify fails unless an entry's files are as they were made.
func verify(dir string) error {
	text, err := os.ReadFile(filepath.Join(dir, manifestName))
	if errors.Is(err, fs.ErrNotExist) {
		return verifyFormats(dir)
	} else if err != nil {
		return err
	}
	var files []fileSum
	if err := json.Unmarshal(text, &files); err != nil {
		return fmt.Errorf("%s: %w", filepath.Join(dir, manifestName), err)
	}
	for _, want := range files {
		path := filepath.Join(dir, want.Name)
		switch got, err := sum(dir, want.Name); {
		case errors.Is(err, fs.ErrNotExist):
			return fmt.Errorf("%s is missing", path)
		case err != nil:
			return err
		case got.Size != want.Size:
			return fmt.Errorf("%s has %d bytes, not %d", path, got.Size, want.Size)
		case got.CRC != want.CRC:
			return fmt.Errorf("%s has changed", path)
		}
	}
	return nil
}

// verifyFormats is for an entry that was made before entries had manifests.
// Libraries and jars keep their index at the end, so this finds one that was cut short.
func verifyFormats(dir string) error {
	empty := true
	err := eachFile(dir, func(name string) (err error) {
		empty = false
		var file io.Closer
		path := filepath.Join(dir, name)
		switch filepath.Ext(name) {
		case ".so":
			file, err = elf.Open(path)
		case ".jar":
			file, err = zip.OpenReader(path)
		default:
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s cannot be read: %w", path, err)
		}
		return file.Close()
	})
	if err == nil && empty {
		return fmt.Errorf("%s is empty", dir)
	}
	return err
}
