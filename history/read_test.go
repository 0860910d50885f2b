package history

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

const (
	put    = `{"id":1,"client":0,"node":"p","op":"put","key":"k","value":"1","call":1,"return":2,"outcome":"ok"}` + "\n"
	begun  = `{"id":1,"client":0,"node":"p","op":"put","key":"k","value":"1","call":1,"outcome":"unknown"}` + "\n"
	get    = `{"id":2,"client":0,"node":"s","op":"get","key":"k","value":null,"call":3,"return":4,"outcome":"ok"}` + "\n"
	header = `{"format":1,"seed":7}` + "\n"
)

func lines(h *History) string {
	var text []byte
	for i := range h.Len() {
		op := h.Op(i)
		text = append(op.appendJSON(text), '\n')
	}
	return string(text)
}

func read(text string) (*History, error) { return Read(strings.NewReader(text), "h") }

func zipped(text string) string {
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return buf.String()
}

func TestSameHistory(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(put + get)
	for name, text := range map[string]string{
		"header":          header + put + get,
		"begun first":     begun + get + put,
		"begun last":      get + put + begun,
		"gzip":            zipped(put) + zipped(get),
		"BOM and CRLF":    "\ufeff\r\n" + strings.ReplaceAll(put+"\n"+get, "\n", "\r\n"),
		"UTF-16":          utf16,
		"no last newline": put + strings.TrimSpace(get),
		"no ids":          regexp.MustCompile(`"id":\d,"client":0,`).ReplaceAllString(put+get, ""),
		"letter case":     strings.NewReplacer(`"op"`, `"Op"`, `"put"`, `"PUT"`, `"ok"`, `"OK"`).Replace(put + get),
		"spaces":          strings.NewReplacer(":", " : ", ",", " , ", "{", "{ ", "}", " }").Replace(put + get),
		"numbers":         strings.NewReplacer(`"1"`, `1`, `"call":3`, `"call":0.3e1`, `"k"`, `"\u006b"`).Replace(put + get),
		"quoted numbers":  regexp.MustCompile(`:(\d)`).ReplaceAllString(put+get, `:"$1"`),
		"unknown fields":  strings.ReplaceAll(put+get, "}", `,"x":{"op":[1.5,true,null,"\""]},"due":null}`),
		"a long line":     strings.Replace(put+get, "}", `,"x":"`+strings.Repeat("x", 1<<20)+`"}`, 1),
	} {
		h, err := read(text)
		if err != nil || lines(h) != put+get || len(h.Warnings) > 0 {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCutShort(t *testing.T) {
	last := `{"id":2,"op":"scan","items":{"a":"\u00e9","b":null},"x":[-1.5e3],"warmup":true,"call":30,"return":40,"outcome":"ok"}`
	for n := 1; n < len(last); n++ {
		h, err := read(put + last[:n])
		if err != nil || lines(h) != put || fmt.Sprint(h.Warnings) != "[h:2: the last line is cut short, and was left out]" {
			t.Fatalf("%s: %v", last[:n], err)
		}
		if _, err := read(put + last[:n] + "\n" + get); err == nil || !strings.HasPrefix(err.Error(), "h:2: ") {
			t.Fatalf("%s, in the middle: %v", last[:n], err)
		}
	}
	whole := zipped(put + get)
	if h, err := read(whole[:len(whole)-4]); err != nil || h.Len() != 2 || len(h.Warnings) != 1 {
		t.Errorf("gzip with no trailer: %v", err)
	}
}

func TestDamage(t *testing.T) {
	edit := func(from, to string) string { return put + "\n" + strings.Replace(get, from, to, 1) }
	txnOf := func(step string) string {
		return `{"steps":[` + step + `],"op":"txn","call":1,"return":2,"outcome":"ok"}`
	}
	corrupt := []byte(zipped(put))
	corrupt[len(corrupt)-6]++
	for text, want := range map[string]string{
		edit(`"return":4`, `"return":2`):            "h:3: returns at 2, before its call at 3",
		edit(`"return":4,`, ``):                     `h:3: outcome ok with no "return" time`,
		edit(`"call":3,`, ``):                       `h:3: no "call" time`,
		edit(`"call":3`, `"call":"x"`):              `h:3: "call": "x" is not a whole number`,
		edit(`"call":3`, `"call":3.5`):              `h:3: "call": 3.5 is not a whole number`,
		edit(`"call":3`, `"call":3,"since":5`):      `h:3: "since" is 5, after the return`,
		edit(`:4`, `:9223372036854775807`):          `h:3: "return": 9223372036854775807 is out of range`,
		edit(`:4`, `:1e999999999`):                  `h:3: "return": 1e999999999 is not`,
		edit(`"ok"`, `"good"`):                      `h:3: "outcome": "good" is not ok`,
		edit(`"value":null,`, ``):                   `h:3: get has no "value"`,
		edit(`"key":"k",`, ``):                      `h:3: get has no "key"`,
		edit(`"id":2`, `"id":1`):                    "h:3: id 1 belongs to an earlier",
		edit(`}`, `} x`):                            "h:3: expected the end of the line",
		edit(`null`, strings.Repeat("[", 200)):      `h:3: "value": expected a string`,
		edit(`{`, `{"x":`+strings.Repeat("[", 200)): `h:3: "x": nested more than 100 deep`,
		put + put:                              "h:2: id 1 belongs to an earlier",
		put + header:                           "h:2: a header, which only the first line may be",
		`{"format":4,"seed":"x"}`:              "h:1: format 4 is newer",
		"hello":                                "h:1: expected a JSON object",
		"[" + put + "]":                        "h:1: expected a JSON object",
		string(corrupt):                        "h:2: gzip: invalid checksum",
		zipped(strings.Repeat("x", maxLine+1)): "h:1: the line is longer than 64 MiB",

		"\n{:process 0 :type :ok :f :read}":                                   "h:2: process 0 completes an operation that it did not invoke",
		"{:process 0 :type :invoke :f :spin :value 1}":                        `h:1: cannot judge a workload with ":spin"`,
		"{:process 0 :type :invoke :f :transfer :value {:from 1}}":            "h:1: cannot judge the bank workload",
		"{:process 0 :type :invoke :f :txn :value [[:w :x 1]]}":               "h:1: cannot judge the rw-register workload",
		"{:type :invoke :f :read :value [[:r 0 nil]]}":                        "h:1: cannot judge the long-fork workload",
		"0 :invoke :add 1\n1 :invoke :read nil\n1 :ok :read 1":                "h:3: cannot judge the counter workload",
		"0 :invoke :add 1\n1 :invoke :add 1":                                  "h:2: cannot judge the counter workload",
		"0 :invoke :add 1\n1 :invoke :write 1":                                "h:2: cannot judge a workload that mixes",
		"0 :invoke :txn [[:append 1]]":                                        "h:1: a transaction is a list of",
		txnOf(`{"op":"put","key":"x"}`):                                       `h:1: "steps": a step's "op" is get or append`,
		txnOf(`{"op":"get"}`):                                                 `h:1: "steps": a step has no "key"`,
		txnOf(`{"op":"get","key":"x","Key":"y"}`):                             `h:1: "steps": this field is given twice`,
		txnOf(`{"op":"append","key":"x"}`):                                    `h:1: "steps": an append has no "value"`,
		txnOf(`{"op":"get","key":"x"}`):                                       `h:1: a get in this transaction has no "members"`,
		"{:process 0 :type :invoke :f :write :value #{1 2}}":                  "h:1: the value of this :write is not a register's",
		"{:process 0 :type :invoke :f :read\n{:process 0 :type :ok :f :read}": "h:1: this operation's brace is never closed",
		"0\t:invoke\t:read\tnil\n0\t:invoke\t:read\tnil":                      "h:2: process 0 invokes an operation before",
		"0\t:invoke\t:read\tnil\n0\t:okay\t:read\tnil":                        "h:2: :type must be",
	} {
		if _, err := read(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

const (
	jepsenEDN = `; a comment
[{:process 0, :type :invoke, :f :write, :value 1}
 #jepsen.history.Op{:process 1, :type :invoke, :f :cas, :value [1 2]}
 {:process :nemesis, :type :info, :f :start, :value {"n1" #{"n2" "}"}}}
 {:process 0, :type :ok, :f :write, :value 1}
 {:process 1, :type :info, :f :cas,
  :value [1 2], :error [:timeout "a \" b"]}
 {:process 0, :type :invoke, :f :read, :value nil}
 {:process 0, :type :ok, :f :read, :value 2}]`
	jepsenLog = `INFO  jepsen.util - 0	:invoke	:write	1
INFO [2020-01-01 00:00:00,000] jepsen worker 1 - jepsen.util 1	:invoke	:cas	[1 2]
INFO  jepsen.util - :nemesis	:info	:start	"cut off"
INFO  jepsen.util - 0   :ok     :write  1
1	:info	:cas	:timed-out
INFO  jepsen.util - 0	:invoke	:read	nil
INFO  jepsen.util - 0	:ok	:read	2`
)

func TestJepsen(t *testing.T) {
	want := `{"id":1,"client":0,"op":"put","key":"register","value":"1","call":1,"return":3,"outcome":"ok"}
{"id":2,"client":1,"op":"cas","key":"register","from":"1","value":"2","call":2,"return":4,"outcome":"unknown"}
{"id":3,"client":0,"op":"get","key":"register","value":"2","call":5,"return":6,"outcome":"ok"}
`
	keyed := regexp.MustCompile(`:value (\d|nil|\[1 2\])`).ReplaceAllString(jepsenEDN, ":value [7 $1]")
	for text, want := range map[string]string{jepsenEDN: want, zipped(jepsenLog): want, keyed: strings.ReplaceAll(want, "register", "7")} {
		h, err := read(text)
		if err != nil {
			t.Fatal(err)
		}
		if lines(h) != want || len(h.Warnings) > 0 {
			t.Errorf("got\n%s%q", lines(h), h.Warnings)
		}
	}
	for _, whole := range []string{jepsenEDN[:len(jepsenEDN)-1], jepsenLog} {
		for n := strings.LastIndex(whole, "\n") + 2; n < len(whole); n++ {
			if h, err := read(whole[:n]); err != nil || len(h.Warnings) != 1 || h.Op(2).Outcome != Unknown {
				t.Errorf("cut after %q: %v", whole[n-10:n], err)
			}
		}
	}
}

func drawOp(t *rapid.T, id, call int64) Op {
	text := func() string { return rapid.StringN(1, 4, -1).Draw(t, "text") }
	op := Op{ID: id, Client: 3, Node: text(), Call: call, Return: new(call + 1), Inside: 1, Outcome: OK}
	switch op.Kind = rapid.SampledFrom([]Kind{Put, CAS, Get, Scan, Txn, "kill"}).Draw(t, "kind"); op.Kind {
	case Put:
		op.Key, op.Value, op.Size, op.Due, op.Warmup, op.PartOf = text(), new(""), 9, new(call-1), true, 4
	case CAS:
		op.Key, op.From, op.Expect, op.Error = text(), new(text()), Any, text()
	case Get:
		op.Key, op.Members, op.Fresh = text(), rapid.SliceOfN(rapid.String(), 0, 2).Draw(t, "members"), true
	case Txn:
		op.Steps = []Step{{Kind: Get, Key: text(), Members: []string{text()}}, {Kind: Append, Key: text(), Value: new(text())}, {Kind: Get, Key: text()}}
	case Scan:
		op.Excused = true
		op.Prefix, op.Except, op.Items, op.Since = text(), []string{text()}, []Item{{text(), new(text())}, {"", nil}}, new(call-1)
	default:
		op.Client, op.Fault, op.Proof, op.Peer, op.Undoes, op.Args = 0, true, text(), text(), 2, []string{text()}
		op.Opens, op.Revokes, op.Counters = true, []int64{1, 2}, []Counter{{text(), -5}}
	}
	return op
}

func TestRoundTrip(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		var ops []Op
		call := rapid.Int64Range(-1e18, 1e18).Draw(t, "start")
		for i, id := range rapid.SliceOfNDistinct(rapid.Int64(), 0, 100, rapid.ID).Draw(t, "ids") {
			ops = append(ops, drawOp(t, id, call+int64(i)))
		}
		var text bytes.Buffer
		for _, op := range rapid.Permutation(ops).Draw(t, "order") {
			_ = json.NewEncoder(&text).Encode(op)
		}
		h, err := Read(&text, "h")
		if err != nil || h.Len() != len(ops) {
			t.Fatalf("%v", err)
		}
		for i, op := range ops {
			if at, found := h.Index(op.ID); !found || at != i || !reflect.DeepEqual(h.Op(i), op) {
				t.Fatalf("got %+v at %d, want %+v", h.Op(i), at, op)
			}
		}
	})
}

func TestManyLinesInReverse(t *testing.T) {
	const n = 10_000
	var text strings.Builder
	for i := n; i > 0; i-- {
		fmt.Fprintf(&text, `{"id":%d,"op":"put","key":"k","value":"%[1]d","call":%[1]d,"outcome":"unknown"}`+"\n", i)
	}
	h, err := read(text.String())
	if err != nil {
		t.Fatal(err)
	}
	for id := range int64(n) {
		if i, _ := h.Index(id + 1); i != int(id) || *h.Op(i).Value != fmt.Sprint(id+1) {
			t.Fatalf("id %d is at %d: %+v", id+1, i, h.Op(i))
		}
	}
}

// Whatever is read can be written and read again, and every error names a line.
func fuzzRead(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	located := regexp.MustCompile(`^h:[1-9]\d*: `)
	f.Fuzz(func(t *testing.T, text string) {
		h, err := read(text)
		if err != nil {
			if !located.MatchString(err.Error()) {
				t.Fatal(err)
			}
			return
		}
		if again, err := read(lines(h)); err != nil || again.Len() != h.Len() {
			t.Fatalf("%v\n%s", err, lines(h))
		}
	})
}

const (
	txn       = `{"op":"txn","steps":[{"op":"get","key":"x","members":["1"]},{"op":"append","key":"y","value":"3"}],"call":1,"return":2,"outcome":"ok"}`
	jepsenTxn = "{:process 0 :type :invoke :value [[:r 1 nil] [:append 2 3]]}\n{:process 0 :type :ok :value [[:r 1 [4]] [:append 2 3]]}"
	jepsenSet = "{:process 0 :type :invoke :f :add :value 1}\n{:process 1 :type :invoke :f :read}\n{:process 1 :type :ok :f :read :value #{1}}"
)

func FuzzJSON(f *testing.F) { fuzzRead(f, header+begun+get+put, zipped(put), txn) }
func FuzzEDN(f *testing.F)  { fuzzRead(f, jepsenEDN, jepsenTxn, jepsenSet) }
func FuzzLog(f *testing.F)  { fuzzRead(f, jepsenLog) }
