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
		{"    ports", "    leader-only: [put]\n    ports", `kv.yaml:3: .*needs "leader:"`},
		{"    ports", "    leader: {http: GET /}\n    leader-only: [putt]\n    ports", `kv.yaml:3: .*verb "putt"`},
		{"    ports", "    leader: {driver: leads}\n    ports", `kv.yaml:4: .*nodes that have a driver`},
		{"    ports", "    ready: {http: 'GET /{peers.all}'}\n    ports", `kv.yaml:4: .*placeholder "peers.all"`},
		{"    ports", "    leader: {http: GET /}\n    bootstrap: [init, '{leader.host}']\n    ports", `kv.yaml:5: .*placeholder "leader.host"`},
		{"    ports", "    join: {after: [add, '{leader.host}']}\n    ports", `kv.yaml:4: .*placeholder "leader.host"`},
		{"client:\n", "faults: {lag: {inject: [a], undo: [b]}}\nclient:\n", `kv.yaml:6: .*needs "inject:", "prove:"`},
		{"client:\n", "faults: {kill: {inject: [a], prove: [c], undo: [b]}}\nclient:\n", `kv.yaml:6: kill has another meaning`},
		{"client:\n", "faults: {lag: {roles: [stor], inject: [a], prove: [c], undo: [b]}}\nclient:\n", `kv.yaml:6: .*role "stor"`},
		{`get: {`, `get: {args: {level: 1}, `, `kv.yaml:9: .*words of get are fixed`},
		{"    get:", "    trim: {http: POST /, args: [level]}\n    get:", `kv.yaml:9: level needs a value`},
		{"    get:", "    trim: {http: POST /, args: {level: 1}}\n    get:", `kv.yaml:9: .*never sends {level}`},
		{"    get:", "    trim: {http: 'POST /{host}', args: {host: 1}}\n    get:", `kv.yaml:9: {host} is a placeholder already`},
		{"    get:", "    trim: {http: 'POST /{level}', args: {level: a b}}\n    get:", `kv.yaml:9: .*write one word`},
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
	f.Add(strings.Replace(sound, "    ports", "    leader: {redis: [ROLE]}\n    leader-only: put\n    join: {after: [a]}\n    leave: [b]\n    bootstrap: [c]\n    ports", 1) +
		"    trim: {redis: [TRIM, '{n}'], args: {n: [1, 2]}}\nfaults: {lag: {inject: [a], prove: [b], undo: [c]}}\n")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse("kv.yaml", text); err != nil && !strings.HasPrefix(err.Error(), "kv.yaml") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
