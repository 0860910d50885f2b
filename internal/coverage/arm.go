package coverage

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// variable holds a setup, in the environment of a process that is to be measured.
const variable = "STALEMATE_COVERAGE"

// setup is what a process needs in order to arm itself.
type setup struct {
	// Library is the path of the library, whose file must still have the Stamp. Its code is Size bytes from Offset.
	Library, Stamp string
	Offset         int64
	Size           int
	// Code and Lane are the files of the Map and of the Lane.
	Code, Lane string
}

func stampOf(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano()), nil
}

// Arm has this process measured, if its environment has a Lane's variable for the library at path.
// Call it once, after the library is loaded.
func Arm(path string) error {
	var s setup
	text := os.Getenv(variable)
	if text == "" {
		return nil
	}
	err := json.Unmarshal([]byte(text), &s)
	if err == nil && s.Library == path {
		err = s.arm()
	}
	if err != nil {
		return fmt.Errorf("measuring the coverage of %s: %w", path, err)
	}
	return nil
}

func (s setup) arm() error {
	if stamp, _ := stampOf(s.Library); stamp != s.Stamp {
		return errors.New("the file has changed since the search began")
	}
	address, err := s.loadedAt()
	if err != nil {
		return err
	}
	code, err := mapFile(s.Code, 2*s.Size, 0)
	if err != nil {
		return err
	}
	lane, _, err := mapRing(s.Lane)
	if err != nil {
		return err
	}
	if err := handleTraps(address, code[:s.Size], code[s.Size:], lane); err != nil {
		return err
	}
	f, err := os.Open(s.Code)
	if err != nil {
		return err
	}
	defer f.Close()
	// The code that runs stays read-only, so that a stray write to it is still a crash.
	_, _, errno := unix.Syscall6(unix.SYS_MMAP, address, uintptr(s.Size), unix.PROT_READ|unix.PROT_EXEC, unix.MAP_SHARED|unix.MAP_FIXED, f.Fd(), 0)
	if errno != 0 {
		return os.NewSyscallError("mmap", errno)
	}
	return nil
}

// loadedAt returns the address of the library's code in this process.
func (s setup) loadedAt() (uintptr, error) {
	path, err := filepath.EvalSymlinks(s.Library)
	if err != nil {
		return 0, err
	}
	mappings, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(string(mappings)) {
		if !strings.HasSuffix(line, " "+path+"\n") {
			continue
		}
		var start, end uintptr
		var offset int64
		if _, err := fmt.Sscanf(line, "%x-%x r-xp %x", &start, &end, &offset); err == nil && offset == s.Offset && int(end-start) == s.Size {
			return start, nil
		}
	}
	return 0, errors.New("its code is not in /proc/self/maps")
}
