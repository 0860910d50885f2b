package suite

import (
	"fmt"
	"runtime"
	"strings"
	"sync"

	"github.com/shirou/gopsutil/v3/cpu"
	"github.com/shirou/gopsutil/v3/mem"
	"golang.org/x/sys/unix"
)

// machine describes the harness's machine, as far as that bears on speed. It leaves out
// the host's name and rounds the memory, so that machines which are alike read alike.
var machine = sync.OnceValue(func() string {
	var parts []string
	if all, err := cpu.Info(); err == nil && len(all) > 0 && all[0].ModelName != "" {
		parts = append(parts, all[0].ModelName)
	}
	parts = append(parts, fmt.Sprintf("%d × %s", runtime.NumCPU(), runtime.GOARCH))
	if memory, err := mem.VirtualMemory(); err == nil {
		parts = append(parts, fmt.Sprintf("%.0f GiB", float64(memory.Total)/(1<<30)))
	}
	if name := new(unix.Utsname); unix.Uname(name) == nil {
		parts = append(parts, "Linux "+unix.ByteSliceToString(name.Release[:]))
	}
	return strings.Join(parts, ", ")
})
