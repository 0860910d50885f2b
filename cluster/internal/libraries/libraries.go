// Package libraries finds the shared libraries that programs load.
package libraries

import (
	"context"
	"debug/elf"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
)

var lddPath = regexp.MustCompile(`(?m)^\t(?:\S+ => )?(/.*) \(0x[0-9a-f]+\)$`)

// Of returns the loader and every library that the binaries need, in order. A script needs none.
func Of(ctx context.Context, binaries []string) ([]string, error) {
	binaries = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(binaries))), loadsNone)
	if len(binaries) == 0 {
		return nil, nil
	}
	out, err := exec.CommandContext(ctx, "ldd", binaries...).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("ldd: %w: %s", err, out)
	}
	var libraries []string
	for _, m := range lddPath.FindAllSubmatch(out, -1) {
		libraries = append(libraries, filepath.Clean(string(m[1])))
	}
	slices.Sort(libraries)
	return slices.Compact(libraries), nil
}

func loadsNone(path string) bool {
	f, err := elf.Open(path)
	if err != nil {
		return true
	}
	defer f.Close()
	needed, _ := f.ImportedLibraries()
	return len(needed) == 0
}
