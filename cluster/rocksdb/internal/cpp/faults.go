package cpp

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/history"
)

// unexportable says why a program cannot have each of these faults.
var unexportable = map[history.Kind]string{
	"hold":      "it holds a file call while other steps run",
	"slow":      "it depends on how long file calls take",
	"power-cut": "it cuts the power, which RocksDB's public API cannot do",
}

func (w *Writer) fault() error {
	s, d := w.Step, w.DB
	if why := unexportable[s.Kind]; why != "" {
		return errors.New(why)
	}
	switch s.Kind {
	case "pause", "resume", "restart", "trace": // nothing runs during a pause, and an open follows a restart
	case "kill":
		return w.kill()
	case "shutdown":
		w.close()
	case "remove":
		w.onPicked("fs::remove(%s);")
	case "hide":
		w.onPicked("Hide(%s);")
	case "unhide":
		w.Add("Unhide();")
	case "truncate":
		size := "fs::file_size(%[1]s) / 2"
		if s.Params.Has("size") {
			size = strconv.Itoa(s.Params.Int("size", 0))
		}
		w.onPicked("fs::resize_file(%s, " + size + ");")
	case "corrupt":
		w.onPicked(fmt.Sprintf("Zero(%%s, /*offset*/ %d, /*size*/ %d);", s.Params.Int("offset", 0), s.Params.Int("size", -1)))
	case "wipe":
		w.Add("for (auto& file : fs::directory_iterator(%s)) fs::remove_all(file);", Quote(path.Join(d.data(), strings.Join(s.Args, ""))))
	case "plant", "unplant":
		w.plant()
	case "fail":
		w.fail()
	case "heal":
		w.heal(s.Undoes)
	default:
		return fmt.Errorf("it has the fault %s, for which there is no C++", s.Kind)
	}
	return nil
}

// kill closes the database without the flush that a killed process would not make.
func (w *Writer) kill() error {
	d := w.DB
	if d.Families != nil && d.Config.Mode.Primary() {
		if slices.Contains(d.Config.Options, "manual_wal_flush=true") {
			return errors.New("it kills a primary that buffers its WAL, and a program can only close one")
		}
		w.Add(`Print(Outcome(%s->SetDBOptions({{"avoid_flush_during_shutdown", "true"}})));  // as if it were killed`, d.Name)
	}
	w.close()
	return nil
}

// onPicked adds a statement for the file that a fault picks, or for each.
func (w *Writer) onPicked(format string) {
	s, primary := w.Step, w.databases[0]
	files := fmt.Sprintf("Files(%s, %s)", Quote(w.DB.data()), Quote(s.Args[0]))
	if s.Params.Has("family") {
		files = fmt.Sprintf("Tables(*%s, %s)", primary.Name, primary.Handle(s.Params.Text("family", "")))
	}
	if s.Params.Bool("all", false) {
		w.Add("for (auto& file : %s) %s", files, fmt.Sprintf(format, "file"))
	} else {
		w.Add(format, fmt.Sprintf("%s.at(%d)", files, s.Params.Int("nth", 1)-1))
	}
}

func (w *Writer) plant() {
	s := w.Step
	file := Quote(path.Join(w.DB.data(), s.Args[0]))
	switch {
	case s.Kind == "unplant":
		w.Add("if (fs::is_symlink(%s) || (fs::exists(%[1]s) && fs::is_empty(%[1]s))) fs::remove(%[1]s);", file)
	case s.Params.Bool("unreadable", false):
		w.Add("fs::create_symlink(%s, %s);  // it is listed, but cannot be opened", Quote(path.Base(s.Args[0])), file)
	default:
		w.Add("std::ofstream(%s).close();", file)
	}
}

func (w *Writer) fail() {
	s := w.Step
	call, pattern := strings.ToLower(s.Args[0]), strings.TrimPrefix(s.Args[1], "**/")
	for sort := range strings.SplitSeq(strings.Replace(call, "any", "open,read,write,sync,rename,unlink,list,stat", 1), ",") {
		w.Fails[sort] = true
	}
	status := fmt.Sprintf("IOStatus::IOError(%s)", Quote(s.Params.Text("error", "EIO")))
	if s.Params.Text("error", "") == "ENOSPC" {
		status = "[] { auto s = IOStatus::NoSpace(); s.SetRetryable(true); return s; }()"
	}
	times, err := strconv.Atoi(s.Params.Text("times", "1"))
	if err != nil { // it is "all"
		times = -1
	}
	skip := s.Params.Int("nth", 1) - 1
	if skip > 0 {
		w.Add("// skip was counted in system calls, of which one call here may make several. If need be, try a lower one.")
	}
	w.Add("%s_disk.Fail(%d, {%s, %s, %s, /*skip*/ %d, /*times*/ %d});", w.DB.Name, s.ID, Quote(call), Quote(pattern), status, skip, times)
	w.armed[s.ID] = w.DB
}

func (w *Writer) heal(fault int64) {
	if d := w.armed[fault]; d != nil {
		w.Add("%s_disk.Heal(%d);", d.Name, fault)
		delete(w.armed, fault)
	}
}

// healAll makes a program that met no fault say so, and not that the bug is gone.
func (w *Writer) healAll() {
	for _, fault := range slices.Sorted(maps.Keys(w.armed)) {
		w.heal(fault)
	}
}
