package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// decode reads one JSON value or more.
func decode[T any](t *testing.T, text string) (values []T) {
	t.Helper()
	for in := json.NewDecoder(strings.NewReader(text)); len(values) == 0 || in.More(); {
		var value T
		if err := in.Decode(&value); err != nil {
			t.Fatalf("%v in %.200q", err, text)
		}
		values = append(values, value)
	}
	return values
}

// fieldsIn returns each field of some JSON values with its type, as in ".findings[].kind (string)".
func fieldsIn(t *testing.T, text string) map[string]bool {
	t.Helper()
	fields := map[string]bool{}
	var visit func(path string, value any)
	visit = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, member := range value {
				visit(path+"."+name, member)
			}
		case []any:
			fields[path+" (list)"] = true
			for _, element := range value {
				visit(path+"[]", element)
			}
		case nil:
		default:
			fields[fmt.Sprintf("%s (%T)", path, value)] = true
		}
	}
	for _, value := range decode[any](t, text) {
		visit("", value)
	}
	return fields
}

// keepsFields checks that today's output has each field of the released one, if the release's docs name it.
func keepsFields(t *testing.T, release, what, released, current string) {
	t.Helper()
	now, documented := fieldsIn(t, current), strings.Fields(read(t, release, "documented.txt"))
	for _, field := range slices.Sorted(maps.Keys(fieldsIn(t, released))) {
		path, _, _ := strings.Cut(field, " ")
		names := strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]", r) })
		if !now[field] && includes(documented, names) {
			t.Errorf("%s: the JSON field %s has gone", what, field)
		}
	}
}

func needMaven(t *testing.T) {
	_, err := exec.LookPath("mvn")
	testenv.Need(t, err)
}

// The JSON of runs and suites is compared where their stored folders are opened.
func TestPrintedJSON(t *testing.T) {
	needMaven(t)
	const on = " --runtime process --seed 1"
	eachRelease(t, func(t *testing.T, release string) {
		for _, line := range []string{
			"list --json",
			"doctor --json",
			"shrink rocksdb/stale-after-flush --json --out shrunk.yaml" + on,
			"bisect rocksdb/missing-current --releases 10.2.1,10.4.2 --json" + on,
		} {
			args := strings.Fields(line)
			keepsFields(t, release, args[0], read(t, release, "printed", args[0]+".jsonl"), exits(t, 0, release, args...))
		}
	})
}
