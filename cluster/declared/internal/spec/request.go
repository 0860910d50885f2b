package spec

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/tree"
)

// Request is what a verb or a probe sends: HTTP, or a Redis command.
type Request struct {
	// Port is empty for the role's first.
	Port Name `yaml:"port"`
	// HTTP is a method and a path.
	HTTP    Template  `yaml:"http"`
	Headers Templates `yaml:"headers"`
	Body    Template  `yaml:"body"`
	JSON    Template  `yaml:"json"`
	Redis   Command   `yaml:"redis"`
}

// Condition describes a reply. All its parts must be true.
type Condition struct {
	Status []int `yaml:"status"`
	// Error is how a Redis error begins.
	Error string `yaml:"error"`
	// Field is a path into JSON or a Redis array. The rest then describe what is there.
	Field    string  `yaml:"field"`
	Contains string  `yaml:"contains"`
	Equals   *string `yaml:"equals"`
	Nil      bool    `yaml:"nil"`
}

// Probe asks a node a question. With no request, Command or Driver, it asks whether a port accepts.
type Probe struct {
	At tree.Pos
	Request
	Command Command `yaml:"command"`
	// Driver is an operation for the node's driver, whose value is the answer.
	Driver Name `yaml:"driver"`
	Condition
}

var (
	requestLine = regexp.MustCompile(`^[A-Za-z]+ +/\S*$`)
	headerForm  = regexp.MustCompile(`^[\w-]+$`)
	encodings   = []string{"", ".base64", ".hex", ".url"}
)

func (r *Request) templates() []Template {
	return slices.Concat([]Template{r.HTTP, r.Body, r.JSON}, r.Headers.all(), r.Redis)
}

// check is for one role that is sent the request. The request may use the placeholders in names, and must send each of the operands.
func (r *Request) check(at tree.Pos, names []string, to *Role, operands []string) error {
	switch {
	case r.HTTP.Given() && r.Redis != nil:
		return at.Errorf(`a request has "http:" or "redis:", not both`)
	case !r.HTTP.Given() && (r.Headers != nil || r.Body.Given() || r.JSON.Given()):
		return at.Errorf(`"headers:", "body:" and "json:" go with "http:"`)
	}
	sent := map[string]bool{}
	for _, operand := range operands {
		names = append(names, prefixed(operand, encodings)...)
	}
	if err := cmp.Or(check(names, r.templates()...), among(at, "port", to.Ports, cmp.Or(r.Port, to.Ports[0]))); err != nil {
		return err
	}
	for _, t := range r.templates() {
		for _, name := range t.Names() {
			operand, _, _ := strings.Cut(name, ".")
			sent[operand] = true
		}
	}
	for _, operand := range operands {
		if !sent[operand] && (r.HTTP.Given() || r.Redis != nil) {
			return at.Errorf("this request never sends {%s}", operand)
		}
	}
	if r.Redis != nil && slices.ContainsFunc(r.Redis[0].Names(), func(name string) bool { return slices.Contains(operands, name) }) {
		return at.Errorf("the first word is the Redis command, and cannot be a key or a value")
	}
	if r.HTTP.Given() {
		return r.checkHTTP(at, operands)
	}
	return nil
}

// checkHTTP makes sure that no key or value can be read as part of the request's syntax.
func (r *Request) checkHTTP(at tree.Pos, operands []string) error {
	if !requestLine.MatchString(r.HTTP.String()) {
		return r.HTTP.At.Errorf(`write a method and a path with no spaces, such as "PUT /kv/{key}"; the host is the node`)
	}
	if err := checkHeaderNames(at, r.Headers); err != nil {
		return err
	}
	if r.Body.Given() && r.JSON.Given() {
		return at.Errorf(`a request has "body:" or "json:", not both`)
	}
	for _, name := range r.Body.Names() {
		if slices.Contains(operands, name) && r.Body.String() != "{"+name+"}" {
			return r.Body.At.Errorf(`{%s} could break the text around it; use "json:", or write {%[1]s.url}, {%[1]s.base64} or {%[1]s.hex}`, name)
		}
	}
	sample := r.JSON.Fill(func(name string) string {
		if operand, _, _ := strings.Cut(name, "."); slices.Contains(operands, operand) {
			return "x" // valid only inside quotes
		}
		return "1"
	})
	if r.JSON.Given() && !json.Valid([]byte(sample)) {
		return r.JSON.At.Errorf(`this is not JSON; keys and values go inside quotes, as in '{"key": "{key}"}'`)
	}
	return nil
}

func checkHeaderNames(at tree.Pos, headers Templates) error {
	for _, name := range sortedKeys(headers) {
		if !headerForm.MatchString(name) {
			return at.Errorf("%.50q cannot name a header", name)
		}
	}
	return nil
}

func (c *Condition) check(at tree.Pos, of Request) error {
	switch {
	case c.Status != nil && !of.HTTP.Given():
		return at.Errorf(`"status:" goes with "http:"`)
	case c.Error != "" && of.Redis == nil:
		return at.Errorf(`"error:" goes with "redis:"; use "status:" and "contains:" for others`)
	case slices.ContainsFunc(c.Status, func(status int) bool { return status < 100 || status > 599 }):
		return at.Errorf("a status is from 100 to 599")
	}
	return nil
}

// Asks reports whether the probe does more than connect.
func (p *Probe) Asks() bool {
	return p.HTTP.Given() || p.Redis != nil || p.Command != nil || p.Driver != ""
}

func (p *Probe) check(f *File, of *Role) error {
	switch {
	case p == nil:
		return nil
	case (p.Command != nil || p.Driver != "") && (p.HTTP.Given() || p.Redis != nil) || p.Command != nil && p.Driver != "":
		return p.At.Errorf(`a probe has one of "http:", "redis:", "command:" and "driver:"`)
	case p.Driver != "" && (p != of.Leader || !f.Client.Drives(of)):
		return p.At.Errorf(`"driver:" is for a "leader:" probe, on nodes that have a driver; that starts only once its node is ready`)
	case isJudged(string(p.Driver)):
		return p.At.Errorf("%s is a verb that checks know; give the probe's operation a name of its own", p.Driver)
	case !p.Asks() && (p == of.Leader || p.Field != "" || p.Contains != "" || p.Equals != nil || p.Nil):
		return p.At.Errorf(`this probe needs "http:", "redis:" or "command:"`)
	}
	return cmp.Or(p.Request.check(p.At, of.forProbes(f), of, nil), p.Condition.check(p.At, p.Request), check(of.forProbes(f), p.Command...))
}
