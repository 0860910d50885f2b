package machinecode

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

const source = `
#define APART __attribute__((noipa))
extern int outside(const char *);
struct Guard { ~Guard(); };
APART static int half(int n) { return n / 2 + outside("half"); }
APART static int third(int n) { return n / 3; }
APART static int hidden(int n) { return n * n; }
APART static int square(int n) { return n*n; }
template <class T> APART T twice(T n) { return n + n; }
namespace store {
int get(int n) { return half(n) + third(n) + hidden(n); }
int pick(int n) { return half(n) + 1; }
int limit(int n) { return n > 1000 ? outside("large") : twice(n); }
double scale(double x) { return x * 1.5; }
int guarded() { Guard g; return outside("guarded"); }
int twinA() { Guard a; return outside("twin"); }
int twinB() { Guard b; return outside("twin"); }
int twins(int n) { return square(n) + twinA(); }
}
`

func read(t testing.TB, path string) *Library {
	t.Helper()
	l, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

var address = regexp.MustCompile(`0x\w+`)

func describe(d Difference) string {
	var all []string
	for _, c := range d.Changes {
		all = append(all, fmt.Sprint(c.Kind, " ", address.ReplaceAllString(c.Name, "N")))
	}
	return strings.Join(all, "; ")
}

func TestAnEditChangesItsOwnFunctionAlone(t *testing.T) {
	base := read(t, testenv.SharedLibrary(t, source, "-s"))
	for _, c := range []struct {
		edits []string
		want  string
	}{
		{[]string{"half(n) + 1", "half(n) * n", "n + n", "n * n * n"}, "code store::pick; template twice<int>"},
		{[]string{"return n * n;", "return n * n * n;"}, "code unnamed N, used by store::get"},
		{[]string{"half(n) + 1", "third(n) + 1"}, "code store::pick"},
		{[]string{"1000", "2000", "1.5", "1.75", `"half"`, `"halved"`}, "constants store::limit; constants store::scale; constants unnamed N, used by store::get"},
		{[]string{"Guard g;", "Guard g, h;"}, "code store::guarded; cold unnamed N, used by store::guarded"},
	} {
		edited := read(t, testenv.SharedLibrary(t, strings.NewReplacer(c.edits...).Replace(source), "-s"))
		if got := describe(Compare(edited, base)); got != c.want {
			t.Errorf("after the edits %q, the changes are %q, want %q", c.edits, got, c.want)
		}
	}
	unstripped := read(t, testenv.SharedLibrary(t, source))
	if d := Compare(unstripped, base); !d.Equal {
		t.Errorf("a symbol table makes a difference: %+v", d)
	}
}

func edited(t *testing.T, l *Library, edit func(content []byte)) *Library {
	t.Helper()
	content := slices.Clone(l.bytes)
	edit(content)
	again, err := parse(content)
	if err != nil {
		t.Fatal(err)
	}
	return again
}

func TestAnIllegalInstructionChangesAnyFunction(t *testing.T) {
	base := read(t, testenv.SharedLibrary(t, source, "-s"))
	for i, f := range base.Functions {
		broken := edited(t, base, func(content []byte) { copy(content[int(base.TextOffset)+f.Start:], "\x0f\x0b") })
		if d := Compare(broken, base); len(d.Changes) != 1 || d.Changes[0].Function != i {
			t.Errorf("with function %d broken, the changes are %+v", i, d.Changes)
		}
	}
}

func TestAnotherCompilerIsNoticedOnlyIfTheCodeShowsIt(t *testing.T) {
	rename := func(content []byte) { copy(content, bytes.ReplaceAll(content, []byte("GCC: ("), []byte("clang "))) }
	base := read(t, testenv.SharedLibrary(t, source))
	unoptimised := read(t, testenv.SharedLibrary(t, source, "-O0"))
	if d := Compare(edited(t, unoptimised, rename), base); !d.OtherCompiler {
		t.Errorf("another compiler's build gives %+v", d)
	}
	if d := Compare(unoptimised, base); d.OtherCompiler || len(d.Changes) < 5 {
		t.Errorf("other flags give %+v", d)
	}
}

// The C++ library stands for a compiler's output, and the C library has every kind of vector instruction.
func TestInstructionsEndWhereObjdumpSays(t *testing.T) {
	testenv.SharedLibrary(t, "")
	for _, name := range testenv.ByNight([]string{"libmvec.so.1"}, []string{"libmvec.so.1", "libc.so.6", "libstdc++.so.6"}) {
		path, err := exec.Command("g++", "-print-file-name="+name).Output()
		if err != nil {
			t.Fatal(err)
		}
		l := read(t, strings.TrimSpace(string(path)))
		listing, err := exec.Command("objdump", "--disassemble", "--insn-width=15", l.Path).Output()
		if err != nil {
			t.Fatal(err)
		}
		compared, refused := 0, 0
		for line := range strings.Lines(string(listing)) {
			columns := strings.Split(line, "\t")
			at, err := strconv.ParseUint(strings.Trim(columns[0], " :"), 16, 64)
			const fwait = 0x9b // objdump joins it to the next instruction
			if err != nil || len(columns) < 3 || l.Text[l.place(at)] == fwait {
				continue
			}
			compared++
			in, ok := decode(l.Text[l.place(at):])
			if !ok {
				refused++
			} else if in.length != len(strings.Fields(columns[1])) || in.relative && !strings.Contains(columns[2], fmt.Sprintf("%x", at+uint64(in.length+in.distance))) {
				t.Fatalf("%s: %+v is not %s", name, in, line)
			}
		}
		if compared < 10000 || refused > compared/1000 {
			t.Errorf("%s: of %d instructions, %d were refused", name, compared, refused)
		}
	}
}

func FuzzParse(f *testing.F) {
	content, err := os.ReadFile(testenv.SharedLibrary(f, source, "-s"))
	if err != nil {
		f.Fatal(err)
	}
	base, _ := parse(content)
	f.Add(content)
	f.Add(content[:len(content)/2])
	f.Fuzz(func(_ *testing.T, content []byte) {
		if l, err := parse(content); err == nil {
			Compare(l, base)
			l.Initializers()
		}
	})
}
