package e2e

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
	"github.com/stalemate-dev/stalemate/workflows/internal/catalog"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

// builtin is the catalog as the internal packages take it.
var builtin = catalog.Catalog{workflows.Builtin()}

func validate(text string, overrides ...string) (err error) {
	var j testbed.Job
	if j.Scenario, err = scenario.Parse(scenario.Source{Name: "my.yaml", Text: text, Dir: "."}, overrides); err != nil {
		return err
	}
	return cmp.Or(j.Configure(context.Background(), []cluster.System{rocksdb.New()}), j.Scenario.NeedSteps())
}

func TestMistakesNameTheLineAndTheCause(t *testing.T) {
	const head = "system: rocksdb\nsteps:\n  - put primary k\n"
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 8))
	}
	for _, c := range []struct{ text, want string }{
		{"", `:1: expected a scenario`},
		{"steps: [heal]", `:1: no system`},
		{"system: rocksdb", `:1: no steps`},
		{"system: rockdb\nsteps: [heal]", `:1: unknown system "rockdb"; did you mean "rocksdb"?`},
		{"format: 2\nnovelty: 1", `:1: format 2; this stalemate reads format 1`},
		{head + "chekcs: {}", `:4: unknown field "chekcs"; did you mean "checks"?`},
		{head + "\t- heal", `:4: not valid YAML`},
		{head + "STEPS: [heal]", `:4: steps is given twice`},
		{head + "---\nsystem: rocksdb", `:5: a second YAML document`},
		{head + "cluster:\n  secondarys: 2", `:5: unknown field "secondarys"; did you mean "secondaries"?`},
		{head + "cluster:\n  secondaries: two", `:5: secondaries is "two"; write a whole number`},
		{head + "cluster:\n  secondaries: 32", `:5: secondaries is 32; the limit is 1 to 32 nodes`},
		{head + "cluster:\n  secondaries: -1", `:5: secondaries is -1`},
		{head + "cluster:\n  nodes:\n    secondry-0: {}", `:6: unknown node "secondry-0"; did you mean "secondary-0"?`},
		{head + "cluster:\n  nodes:\n    primary:\n      release: ../../x", `:7: release "../../x" is not a release number`},
		{head + "cluster:\n  options:\n    wal_dir: x", `:6: unsupported option wal_dir=x: it holds a path`},
		{head + "cluster:\n  options:\n    a: \"1};wal_dir=/x;b={\"", `:6: unsupported option`},
		{head + "checks:\n  stalenes: 1s", `:5: unknown check "stalenes"; did you mean "staleness"?`},
		{head + "checks:\n  staleness: soon", `:5: staleness: "soon" is not a duration`},
		{head + "checks:\n  availability: [{nodes: [primry], max: 0s}]", `:5: unknown node "primry"`},
		{head + "known:\n  - finds: [crash]", `:5: a known bug needs "releases:" and "finds:"`},
		{head + "known:\n  - releases: old\n    finds: [crash]", `:5: releases is "old"`},
		{head + "known:\n  - releases: < 2\n    finds: [stale]", `:6: unknown finding "stale"`},
		{head + "  - flsh primary", `:4: unknown verb "flsh"; did you mean "flush"?`},
		{head + "  - get secondry-0 k", `:4: unknown node "secondry-0"; did you mean "secondary-0"?`},
		{head + "  - get primary", `:4: write get NODE KEY`},
		{head + "  - put primary k 1", `:4: write put NODE KEY; the runner picks the value`},
		{head + "  - put secondary-0 k", `:4: secondary-0 does not take put`},
		{head + "  - put primary k sinc=true", `:4: unknown parameter "sinc"; did you mean "sync"?`},
		{head + "  - put primary k sync=true wal=false", `:4: sync=true needs the WAL`},
		{head + "  - put primary k merge=true", `:4: merge=true is judged as a put`},
		{head + "  - put primary 'k", `:4: unterminated single-quoted string`},
		{head + "  - batch primary a -a", `:4: key "a" comes twice`},
		{head + "  - get primary k expect=fial", `:4: unknown value for expect "fial"; did you mean "fail"?`},
		{head + "  - flush primary defalt", `:4: unknown column family "defalt"; did you mean "default"?`},
		{head + "  - commit primary", `:4: no earlier step prepares`},
		{head + "  - remove primary ../*", `:4: "../*" is not inside the node's data folder`},
		{head + "  - plant primary /tmp/x", `:4: "/tmp/x" is not inside the node's data folder`},
		{head + "  - chaos 1s faults=hide file=a/../../b", `:4: "a/../../b" is not inside`},
		{head + "  - chaos 1s faults=kil", `:4: unknown fault "kil"`},
		{head + "  - sleep 5", `:4: the time is "5"; write a duration`},
		{head + "  - sleep -1s", `:4: the time is "-1s"`},
		{head + "  - start regster", `:4: unknown workload "regster"; did you mean "register"?`},
		{head + "  - start register rate=1e9/s", `:4: rate is 1e9/s; the limit is`},
		{head + "  - start register write=secondary", `:4: secondary-0 does not take put`},
		{head + "  - start set\n  - start set", `:5: a workload named "set" is running`},
		{head + "  - start set name=load\n  - stop lod", `:5: unknown running workload "lod"; did you mean "load"?`},
		{head + "  - promote primary", `:4: unknown verb "promote"; choose from sleep, start,`},
		{head + "  - batch primary a\n    flush primary\n  - heal", `:5: "flush primary" is read as part of the step above`},
		{head + "  - batch primary a\n    b\n\n    - get primary a\n", `:7: "get primary a" is read as part of the step above`},
		{head + "  - put primary a=b", `(quote a key that has "=" in it)`},
		{head + "  - put primary 'sync=true'", `:4: write put NODE KEY`},
		{head + "  - batch primary k\u00a0j", `:4: a no-break space would join two words`},
		{"about:\u00a0x\n" + head, `:1: not valid YAML: this line has a no-break space`},
		{head + "  - sleep 10 parsecs", `:4: write sleep DURATION`},
		{head + "  - &a\tput primary k", `:4: a tab after an anchor's name`},
		{head + "checks:\n  staleness: 1s\n  Staleness: 1h", `:6: staleness is given twice; the first is at my.yaml:5`},
		{head + "checks:\n  lost-reads: true\n  lost_reads: false", `:6: lost-reads is given twice`},
		{head + "checks:\n  availability: [{max: 1s, MAX: 1h}]", `:5: max is given twice`},
		{head + "cluster:\n  nodes: {primary: {}, Primary: {}}", `:5: primary is given twice`},
		{head + "checks:\n  <<: atomic", `:5: << takes names with values`},
		{head + `cluster: {options: {"wal_dir": "\e[31m"}}`, `wal_dir=\x1b[31m`},
		{head + "  - repeat: 90000\n    steps: [batch primary " + strings.Repeat("key ", 1000) + "]", `:4: the steps are too long`},
		{head + "  - start register rate=1000000/s\n  - sleep 201s", `:4: workload "register": get would be issued 100500000 times`},
		{head + "  - start batch write-rate=100000/s\n  - sleep 1h\n  - stop", `:6: workload "batch": batch would be issued`},
		{head + "  - togeter: [heal]", `:4: unknown field "togeter"; did you mean "together"?`},
		{head + "  - repeat: 3", `:4: write "together:"`},
		{head + "  - repeat: 99999999999\n    steps: [heal]", `:4: repeat is 99999999999; the limit is`},
		{head + "  - repeat: 1000\n    steps: [{repeat: 1000, steps: [heal]}]", `:4: too many steps`},
		{head + "  - repeat: 25\n    steps: [sleep 1h]", `:5: the steps take too long`},
		{head + "  - " + strings.Repeat("[", 9) + "heal" + strings.Repeat("]", 9), `:4: steps are nested too deeply`},
		{head + "  - " + strings.Repeat("[", 100_000), `:4: nested too deeply`},
		{head + "  " + strings.Repeat("- ", 100_000), `:4: nested too deeply`},
		{bomb, `aliases make this too large`},
	} {
		if err := validate(c.text); err == nil || !strings.HasPrefix(err.Error(), "my.yaml:") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.200q\n gave %v\n want %s", c.text, err, c.want)
		}
	}
}

func TestScenariosThatAreValid(t *testing.T) {
	for _, text := range []string{
		"timeout: 1 min\nsteps: [sleep 10 s, chaos 1min every=2 s, get primary k timeout=1.5 sec, start flush rate=1/5 s]",
		"steps: [put primary value-size=10 s, put primary k 'sync=true', start set 'prefix=a b']",
		"steps:\n  - batch primary a\n    flush b c\n    get\n  - >\n    batch primary\n    heal",
		"steps: [start register rate=1000000/s, sleep 200s, stop, sleep 1h]",
		"steps: [start set write-rate=1000000/s, sleep 1h]",
		"cluster: {families: {a: {}, A: {}}}\nsteps: [batch primary a:k A:k]",
	} {
		if err := validate("system: rocksdb\n" + text); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestASuiteThatNamesASystemTwiceIsRefused(t *testing.T) {
	_, err := new(workflows.Catalog).Suite(scenarioIn(t, t.TempDir(), "releases:\n  rocksdb: [8.11.4]\n  RocksDB: [11.8.1]"))
	if want := "my.yaml:3: rocksdb is given twice"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestAFolderOfScenarios(t *testing.T) {
	dir := t.TempDir()
	if _, err := new(workflows.Catalog).Find(dir); err == nil || !strings.Contains(err.Error(), "this folder has no .yaml") {
		t.Errorf("an empty folder gave %v", err)
	}
	for _, c := range []struct{ add, want string }{
		{"notes.txt .hidden.yaml scenario.yaml", "scenario.yaml"},
		{"b.YML a.yaml", "a.yaml* b.YML* scenario.yaml*"},
		{rundir.HistoryFile, "scenario.yaml"},
	} {
		for name := range strings.FieldsSeq(c.add) {
			if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		sources, err := builtin.Find(dir)
		var got []string
		for _, source := range sources {
			got = append(got, filepath.Base(source.Name)+map[bool]string{true: "*"}[source.Optional])
		}
		if err != nil || strings.Join(got, " ") != c.want {
			t.Errorf("after %s: found %v, %v; want %s (* is optional)", c.add, got, err, c.want)
		}
	}
}

func BenchmarkValidateWideBatches(b *testing.B) {
	var keys strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&keys, " k%d", i)
	}
	for b.Loop() {
		if err := validate("system: rocksdb\nsteps:\n  - repeat: 1000\n    steps: [batch primary" + keys.String() + "]"); err != nil {
			b.Fatal(err)
		}
	}
}

func TestOverrides(t *testing.T) {
	const text = "system: rocksdb\nsteps: [get secondary-2 k]"
	if err := validate(text, "cluster.secondaries=3"); err != nil {
		t.Error(err)
	}
	s, err := scenario.Parse(scenario.Source{Text: text + "\nchecks: {lost-reads: true}"}, []string{"checks.lost_reads=false"})
	if err != nil || !slices.Equal(s.Checks, []string{"lost-reads=false"}) {
		t.Errorf("a check that is set in another spelling: %v", err)
	}
	for override, want := range map[string]string{
		"cluster.secondarys=3": `--set cluster.secondarys=3: unknown field "secondarys"`,
		"cluster":              "--set cluster: write --set FIELD=VALUE",
		"steps.1=heal":         "steps is a list, and has no item 1",
		"system.name=x":        "system is a single value",
	} {
		if err := validate(text, override); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v; want %s", override, err, want)
		}
	}
}

func TestScenariosAsPeopleSaveThem(t *testing.T) {
	source, err := new(workflows.Catalog).Named("rocksdb/stale-after-flush")
	if err != nil {
		t.Fatal(err)
	}
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+source.Text)))
	for name, text := range map[string]string{
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(source.Text, "\n", "\r\n"),
		"UTF-16":       string(wide),
		"blank lines":  "\n---\n" + strings.ReplaceAll(source.Text, "\n", "  \n\n"),
		"upper case":   strings.ToUpper(source.Text),
	} {
		t.Run(name, func(t *testing.T) {
			run := runOperand(t, rocksRunner(t), scenarioIn(t, t.TempDir(), text))
			expectRun(t, run, reports.ExitOK, "stale-read", "views-disagree")
		})
	}
}

func TestALargeFileIsRefused(t *testing.T) {
	file := scenarioIn(t, t.TempDir(), "")
	if err := os.Truncate(file, 1<<32); err != nil {
		t.Fatal(err)
	}
	if _, err := new(workflows.Catalog).Find(file); err == nil || !strings.Contains(err.Error(), "the limit is 1.0 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestBlocksAndASavedScenarioRunAgain(t *testing.T) {
	r := rocksRunner(t)
	r.Overrides = []string{"cluster.secondaries=2"}
	first := runText(t, r, `
steps:
  - repeat: {times: 2, steps: ["put primary 'a:two words {i}'"]}
  - together:
      - [catch-up secondary-0, get secondary-0 "a:two words 2"]
      - catch-up secondary-1 as=other
  - scan other a:
  - scan secondary-0 a: expect=ok
checks: {staleness: catch-up}`)
	r.Overrides = nil
	again := runOperand(t, r, first.Dir)
	for _, run := range []reports.Run{first, again} {
		expectRun(t, run, reports.ExitOK)
		var seen []string
		for _, scan := range opsOf(t, run, "scan") {
			seen = append(seen, fmt.Sprint(scan.Node, " ", scan.Prefix, len(scan.Items)))
		}
		if want := []string{"secondary-1 a:2", "secondary-0 a:2"}; !slices.Equal(seen, want) {
			t.Errorf("scans %v; want %v", seen, want)
		}
	}
	if again.Seed != first.Seed || again.Scenario != first.Scenario {
		t.Errorf("ran again as %s, seed %d; want %s, seed %d", again.Scenario, again.Seed, first.Scenario, first.Seed)
	}
}

// Whatever the text, the answer is a scenario or an error with a line.
func FuzzScenario(f *testing.F) {
	for _, name := range builtin.Names() {
		source, _ := new(workflows.Catalog).Named(name)
		f.Add(source.Text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "file") {
			return // it could name any file of this machine
		}
		if err := validate(text); err != nil && !strings.HasPrefix(err.Error(), "my.yaml:") {
			t.Errorf("an error with no line: %v", err)
		}
	})
}
