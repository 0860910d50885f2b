package history

import (
	"slices"
	"strings"
	"testing"
)

func TestValuesThatAreNotUnicodeStayDistinct(t *testing.T) {
	values := []string{`\ud800`, `\udc01`, `\ud800\udc01`, `\udc01\ud800`, `\ufffd`, "\\n\xfe", "\\n\xfd"}
	text := `{"op":"get","key":"k","call":1,"return":2,"outcome":"ok","members":["` + strings.Join(values, `","`) + `"]}`
	for _, pass := range []string{"as read", "written and read again"} {
		h, err := read(text)
		if err != nil {
			t.Fatal(err)
		}
		members := h.Op(0).Members
		if len(slices.Compact(slices.Sorted(slices.Values(members)))) != len(values) || members[2] != "\U00010001" {
			t.Errorf("%s: %q", pass, members)
		}
		text = lines(h)
	}
}

func TestAFieldGivenTwiceIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		strings.Replace(put, `}`, `,"Value":"2"}`, 1):            `h:1: "Value": this field is given twice`,
		strings.Replace(put, `}`, `,"VALUE":null}`, 1):           `h:1: "VALUE": this field is given twice`,
		put + strings.Replace(get, `}`, `,"call":1}`, 1):         `h:2: "call": this field is given twice`,
		`{"format":1,"checks":["atomic"],"Checks":[]}`:           `h:1: "checks": this field is given twice`,
		`{"format":1,"nodes":[{"name":"a","NAME":"b"}]}`:         `h:1: "name": this field is given twice`,
		`{:process 0 :type :invoke :f :write :value 1 :Value 2}`: `h:1: :value is given twice`,
		`[{"process":0,"type":"invoke","f":"read","F":"write"}]`: `h:1: :f is given twice`,
	} {
		if _, err := read(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	text := strings.NewReplacer(`"value":null`, `"Value":null`, `}`, `,"note":1,"Note":2}`).Replace(put + get)
	if h, err := read(text); err != nil || lines(h) != put+get {
		t.Errorf("fields that are not ours, and a null in another letter case: %v", err)
	}
}

func TestOperationsUnderAnotherName(t *testing.T) {
	const rest = `,"call":1,"return":2,"outcome":"ok"}`
	for text, want := range map[string]Kind{
		`{"op":"READ","key":"k","value":null` + rest:                       Get,
		`{"op":"Set","key":"k","value":"1"` + rest:                         Put,
		`{"op":"del","key":"k"` + rest:                                     Delete,
		`{"op":"compare_and_swap","key":"k","from":1,"value":2` + rest:     CAS,
		`{"format":1}` + "\n" + `{"op":"write","key":"k","value":1` + rest: Put,
		`{"op":"read"` + rest:                                              "read",
		`{"op":"remove","key":"k","fault":true` + rest:                     "remove",
		header + `{"op":"remove","key":"k"` + rest:                         "remove",
		header + `{"op":"insert","key":"k","value":"1"` + rest:             "insert",
	} {
		if h, err := read(text); err != nil || h.Kind(0) != want {
			t.Errorf("%s: %v; want a %s", text, err, want)
		}
	}
	for text, want := range map[string]string{
		`{"op":"insert","key":"k","value":"1"` + rest: `h:2: "op" is "insert", which could be a put or a create`,
		`{"op":"read","value":"1"` + rest:             `h:2: "read" is taken as get: get has no "key"`,
	} {
		if _, err := read(put + text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

const jepsenJSON = `{"process":0,"type":"invoke","f":"write","value":1}
{"process":1,"type":"invoke","f":"cas","value":[1,2]}
{"process":"nemesis","type":"info","f":"start","value":{"n1":["a:b"]}}
{"process":0,"type":"ok","f":"write","value":1}
{"Process":1,"Type":"INFO","f":"cas","value":[1,2],"error":"timed out"}
{"process":0,"type":"invoke","f":"read","value":null}
{"process":0,"type":"ok","f":"read","value":2}`

func TestEveryFormOfAJepsenHistoryReadsTheSame(t *testing.T) {
	want, err := read(jepsenEDN)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"JSON lines":               jepsenJSON,
		"a JSON array":             "[\n  " + strings.NewReplacer("\n", ",\n  ", `":`, `": `).Replace(jepsenJSON) + "\n]",
		"a log with long messages": "INFO  jepsen.core - {:sizes [1\n  2\n  3],\n :by {4 :a,\n  5 :b}}\n" + jepsenLog,
	} {
		h, err := read(text)
		if err != nil || lines(h) != lines(want) || !slices.Equal(h.Header.Checks, []string{"linearizable=true"}) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzJepsenJSON(f *testing.F) { fuzzRead(f, jepsenJSON) }
