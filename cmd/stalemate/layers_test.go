package main

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/stalemate-dev/stalemate/"

// mayImport is the table in docs/contributing/architecture.md. It lists the public packages that
// the code in a folder may import, and the nearest listed folder counts. So only cmd names a system or a runtime.
var mayImport = map[string]string{
	"history":                          "",
	"internal":                         "history",
	"checker":                          "history",
	"cluster":                          "history cluster cluster/network",
	"cluster/hugegraph/reference":      "history cluster cluster/hugegraph",
	"cluster/rocksdb/internal/promise": "history",
	"workloads":                        "history cluster",
	"nemesis":                          "history cluster cluster/network",
	"compare":                          "checker",
	"reports":                          "history checker compare",
	"workflows":                        "history checker cluster cluster/declared compare nemesis reports workloads",
	"workflows/internal/audit":         "history cluster nemesis workloads",
	"workflows/internal/script":        "history cluster nemesis workloads",
	"workflows/internal/rundir":        "history checker cluster compare reports",
	"cli":                              "history checker cluster reports workflows",
}

// rooms lists, for the packages of an internal folder, the neighbours that each stands on. A room may know
// those, and what they stand on, and no other listed room. That holds for indirect imports too, so
// a small helper package needs no line here.
var rooms = map[string]map[string]string{
	"workflows/internal": {
		"scenario": "", "audit": "", "debugger": "",
		"script": "scenario audit", "testbed": "script debugger", "grammar": "script", "generate": "grammar",
		"rundir": "scenario", "catalog": "rundir", "suite": "catalog testbed", "cases": "suite grammar",
		"bisect": "suite", "up": "suite", "export": "cases", "shrink": "export", "causes": "cases", "triage": "shrink generate causes", "explore": "triage corpus", "sweep": "explore",
		"corpus": "generate", "gate": "sweep",
	},
	"cluster/rocksdb/internal": {
		"wire": "", "promise": "", "capi": "wire", "library": "capi", "options": "library", "node": "capi promise", "space": "options",
		"admission": "options promise", "cpp": "node options", "session": "admission node", "verbs": "session cpp space",
	},
	"cluster/hugegraph/internal":           {"metrics": "", "topology": "", "client": "topology", "classfile": "", "jacoco": "classfile", "jvm": "client jacoco", "launch": "client"},
	"cluster/hugegraph/reference/internal": {"pdclient": "", "pd": "pdclient", "server": "pdclient"},
	"reports/internal": {
		"show": "", "result": "show", "versus": "result", "nights": "result", "upgrade": "result", "layout": "result", "runpage": "layout versus",
	},
	"checker/internal":          {"register": "", "isolation": "", "rule": "", "timing": ""},
	"cluster/declared/internal": {"needs": "", "spec": "", "client": "spec"},
	"cluster/internal/agent":    {"folder": "", "disk": "", "intercept": "disk"},
}

// breaksTheTable judges a direct import. The compiler already limits who may import an internal package.
func breaksTheTable(importer, imported string) bool {
	if strings.HasPrefix(importer, "cmd/") || slices.Contains(strings.Split(imported, "/"), "internal") {
		return false
	}
	for folder := importer; folder != "."; folder = path.Dir(folder) {
		if allowed, listed := mayImport[folder]; listed {
			return !slices.Contains(strings.Fields(allowed), imported)
		}
	}
	return true
}

// breaksTheRooms judges a dependency, which may be indirect.
func breaksTheRooms(importer, imported string) bool {
	neighbours := rooms[path.Dir(importer)]
	_, fromListed := neighbours[path.Base(importer)]
	_, toListed := neighbours[path.Base(imported)]
	return fromListed && toListed && path.Dir(importer) == path.Dir(imported) && !standsOn(neighbours, path.Base(importer), path.Base(imported))
}

func standsOn(neighbours map[string]string, upper, lower string) bool {
	return slices.ContainsFunc(strings.Fields(neighbours[upper]), func(next string) bool { return next == lower || standsOn(neighbours, next, lower) })
}

func TestPackagesKnowOnlyWhatTheyMay(t *testing.T) {
	for field, breaks := range map[string]func(string, string) bool{".Imports": breaksTheTable, ".Deps": breaksTheRooms} {
		out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join `+field+` " "}}`, module+"...").Output()
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(out)) {
			paths := strings.Fields(line)
			importer := strings.TrimPrefix(paths[0], module)
			for _, full := range paths[1:] {
				if imported, ours := strings.CutPrefix(full, module); ours && breaks(importer, imported) {
					t.Errorf("%s may not know %s", importer, imported)
				}
			}
		}
	}
}

func TestTheLayersRuleSomethingOut(t *testing.T) {
	for importer, imported := range map[string]string{
		"cluster/rocksdb":                  "cluster/docker",
		"cluster/process":                  "cluster/hugegraph",
		"cluster/rocksdb/internal/promise": "cluster/rocksdb/internal/capi",
		"cluster/rocksdb/internal/space":   "cluster/rocksdb/internal/node",
		"workflows/internal/rundir":        "workflows/internal/testbed",
		"workflows/internal/audit":         "checker",
		"unlisted":                         "history",
	} {
		if !breaksTheTable(importer, imported) && !breaksTheRooms(importer, imported) {
			t.Errorf("%s may know %s", importer, imported)
		}
	}
}
