package rocksdb

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
)

// This file copies the user's own data folder, and package session watches over the keys in it.

// leastReadRate, in bytes a second, sets how much longer a step may take for the size of the data.
const leastReadRate = 1 << 20

var optionsFileName = regexp.MustCompile(`^OPTIONS-\d+$`)

// dataFolder is the folder that cluster.data names.
type dataFolder struct {
	dir string
	// optionsFile is the newest one, and the default for options-file.
	optionsFile cluster.File
	files       []string
	families    []string
	// extraTime is added to time-outs, since some steps read or rewrite all of the data.
	extraTime time.Duration
}

func (d *dataFolder) read(dir string) error {
	d.dir = dir
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var newestOptions string
	var size int64
	for _, entry := range entries {
		name := entry.Name()
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() || name == "LOCK" || strings.HasPrefix(name, "LOG") {
			continue
		}
		d.files, size = append(d.files, name), size+info.Size()
		if optionsFileName.MatchString(name) && cmp.Or(len(name)-len(newestOptions), strings.Compare(name, newestOptions)) > 0 {
			newestOptions = name
		}
	}
	if !slices.Contains(d.files, "CURRENT") || newestOptions == "" {
		return fmt.Errorf("%s lacks CURRENT or an OPTIONS file; name the folder of a database, or of a checkpoint", dir)
	}
	path := filepath.Join(dir, newestOptions)
	own, err := options.ReadFile(path)
	// A checkpoint has no IDENTITY. It keeps the wal_dir of its database, but has all the WAL that it needs, which may be none.
	hasWAL := slices.ContainsFunc(d.files, func(name string) bool { return filepath.Ext(name) == ".log" })
	if own.WALDir != "" && !hasWAL && slices.Contains(d.files, "IDENTITY") {
		return fmt.Errorf("%s keeps its WAL in %s, so a copy would lack its newest writes; name a checkpoint, or a copy that has the *.log files too", dir, own.WALDir)
	}
	d.families, d.extraTime = own.Families(), time.Duration(size/leastReadRate)*time.Second
	d.optionsFile = cluster.File(path)
	return err
}

// copyTo copies, and never links, since faults write to files in place.
func (d *dataFolder) copyTo(to string) error {
	for _, name := range d.files {
		if err := copyFile(filepath.Join(d.dir, name), filepath.Join(to, name)); err != nil {
			return fmt.Errorf("copying cluster.data, which must not be in use: %w", err)
		}
	}
	return nil
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
