package spec

import (
	"regexp"
	"strings"
	"testing"
)

const sound = `name: kv
roles:
  store:
    ports: [client]
    command: [server, "{host}", "{port.client}", "{data}"]
client:
  verbs:
    put: {http: "PUT /kv/{key}", body: "{value}"}
    get: {http: "GET /kv/{key}"}
`

func TestEachMistakeHasItsLine(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"name: kv", "name: ../kv", `kv.yaml:1: .*is not a name`},
		{"    ports", "    count: 33\n    ports", `kv.yaml:3: .*the limit is 0 to 32`},
		{"    ports", "    after: [store]\n    ports", `kv.yaml:3: .*wait for each other`},
		{"ports:", "prots:", `kv.yaml:4: .*"prots"`},
		{"{port.client}", "{port.peer}", `kv.yaml:5: .*placeholder "port.peer"`},
		{`[server, "{host}", "{port.client}", "{data}"]`, "server --fast", `kv.yaml:5: a command is a list`},
		{`"{host}"`, `{host}`, `kv.yaml:5: .*needs quotes`},
		{"put:", "set:", `kv.yaml:8: .*name it put`},
		{`, body: "{value}"`, "", `kv.yaml:8: .*never sends {value}`},
		{`body: "{value}"`, `body: "v={value}"`, `kv.yaml:8: .*could break the text`},
		{`body: "{value}"`, `json: '{"v": {value}}'`, `kv.yaml:8: .*inside quotes`},
		{"GET /kv", "GET http://elsewhere/kv", `kv.yaml:9: .*the host is the node`},
		{`{http: "GET /kv/{key}"}`, `{redis: ["{key}"]}`, `kv.yaml:9: .*cannot be a key`},
		{"  verbs:", "  sign-in: {http: POST /in, body: '{password}'}\n  verbs:", `kv.yaml:7: .*needs "send:"`},
		{"  verbs:", "  sign-in: {http: POST /in, send: {A: '{token}'}}\n  verbs:", `kv.yaml:7: .*never sends {password}`},
		{"  verbs:", "  sign-in: {send: {A: '{tokn}'}}\n  verbs:", `kv.yaml:7: .*placeholder "tokn"`},
		{"get:", "create:", `kv.yaml:9: .*never sends {value}`},
	} {
		_, err := Parse("kv.yaml", strings.Replace(sound, c.from, c.to, 1))
		if err == nil || !regexp.MustCompile("^"+c.want).MatchString(err.Error()) {
			t.Errorf("with %s: got %v, want %s", c.to, err, c.want)
		}
	}
}

func TestWhatFillsAPlaceholderIsNotExpandedAgain(t *testing.T) {
	f, err := Parse("kv.yaml", strings.Replace(sound, "server,", `"{host} {{host}} ${host} {}",`, 1))
	if err != nil {
		t.Fatal(err)
	}
	if got := f.Roles[0].Command[0].Fill(Values{"host": "{data}", "data": "no"}.Get); got != "{data} {host} ${host} {}" {
		t.Errorf("got %q", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sound)
	f.Add(sound + "promises: {may-be-stale: [store], survive-kill: 1s}\nsettings: {a: 1}\n")
	f.Add(strings.Replace(sound, "    ports", "    peers: {all: }\n    ready: {redis: [PING]}\n    setup: [[a], [b]]\n    files: {a: b}\n    ports", 1))
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse("kv.yaml", text); err != nil && !strings.HasPrefix(err.Error(), "kv.yaml") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
