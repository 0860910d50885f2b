package spec

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/internal/tree"
)

// Client says how operations reach the nodes.
type Client struct {
	At tree.Pos
	// Driver performs the verbs that have no request.
	Driver Command        `yaml:"driver"`
	Env    Templates      `yaml:"env"`
	Verbs  Ordered[*Verb] `yaml:"verbs"`
	// SignIn is nil if credentials are sent in the usual way.
	SignIn *SignIn `yaml:"sign-in"`
}

// Verb is one operation. The first of its Replies that matches says what came of it.
type Verb struct {
	Entry
	Request
	Replies []Reply `yaml:"replies"`
	// Args are the words that a verb of the file's own takes.
	Args Ordered[*Argument] `yaml:"args"`
}

// Argument is one word of a verb, with the values that doctor and explore give it.
type Argument struct {
	Entry
	Examples []string
}

var exampleForm = regexp.MustCompile(`^[^\s"'{}=#\\]+$`)

// UnmarshalNode implements tree.Unmarshaler.
func (a *Argument) UnmarshalNode(n *tree.Node) error {
	if err := decoder.Decode(n, &a.Examples); err != nil {
		return err
	}
	if i := slices.IndexFunc(a.Examples, func(word string) bool { return !exampleForm.MatchString(word) }); i >= 0 {
		return n.Errorf("%.50q cannot be an example: write one word, with no quotes, braces, =, # or backslash", a.Examples[i])
	}
	return nil
}

// Operands lists the placeholders that the verb's request must send.
func (v *Verb) Operands() []string {
	return slices.Concat(operands[history.Kind(v.Name)], v.Args.Names())
}

func (v *Verb) checkArgs(placeholders []string) error {
	for _, a := range v.Args {
		switch {
		case isJudged(v.Name):
			return a.At.Errorf(`the words of %s are fixed; "args:" is for a verb of your own`, v.Name)
		case len(a.Examples) == 0:
			return a.At.Errorf("%s needs a value to try, as in args: {%[1]s: [1, 2]}", a.Name)
		case slices.Contains(placeholders, a.Name):
			return a.At.Errorf("{%s} is a placeholder already; give the argument another name", a.Name)
		}
	}
	return nil
}

// Drives reports whether the nodes of a role have a driver.
func (c *Client) Drives(r *Role) bool {
	return slices.ContainsFunc(c.Verbs, func(v *Verb) bool { return v.Driven() && r.Takes(v.Name) })
}

// Reply is a sort of reply, and its meaning.
type Reply struct {
	At tree.Pos
	Condition
	Outcome history.Outcome `yaml:"outcome"`
	// Absent says that a get found nothing. Otherwise its value is the Field, or the whole reply.
	Absent bool `yaml:"absent"`
	Decode Name `yaml:"decode"`
}

// operands lists what each verb that checks understand has to send.
var operands = map[history.Kind][]string{
	history.Put: {"key", "value"}, history.Create: {"key", "value"}, history.CAS: {"key", "from", "value"},
	history.Get: {"key"}, history.Delete: {"key"},
}

// driverOnly are the verbs with lists among their operands or answers, which no template holds.
var driverOnly = []history.Kind{history.Scan, history.Batch, history.Append}

// isJudged reports whether checks give a meaning to operations of that name.
func isJudged(name string) bool {
	kind := history.Kind(name)
	return operands[kind] != nil || slices.Contains(driverOnly, kind) || kind == history.CatchUp || kind == history.Txn
}

// misnamed maps names that would pass for verbs of the system's own, and so be
// judged by no check, to the names that checks know.
var misnamed = map[string]history.Kind{
	"set": history.Put, "write": history.Put, "insert": history.Put, "update": history.Put, "upsert": history.Put,
	"read": history.Get, "select": history.Get, "del": history.Delete, "remove": history.Delete, "list": history.Scan,
	"compare-and-set": history.CAS, "compare-and-swap": history.CAS, "setnx": history.Create, "catch_up": history.CatchUp,
}

// reserved are names that mean something else in a history or a step.
var reserved = []string{"open", "await", "http", "delete-range", "load", "load-keys", "stop-on-error"}

// Driven reports whether the driver performs the verb.
func (v *Verb) Driven() bool { return !v.HTTP.Given() && v.Redis == nil }

func (c *Client) checkVerbs() error {
	if len(c.Verbs) == 0 {
		return c.At.Errorf(`the client needs "verbs:", such as [put, get]`)
	}
	for _, v := range c.Verbs {
		kind := history.Kind(v.Name)
		switch {
		case misnamed[v.Name] != "":
			return v.At.Errorf("no check knows a verb %s; name it %s", v.Name, misnamed[v.Name])
		case kind.IsMark() || slices.Contains(reserved, v.Name):
			return v.At.Errorf("%s has another meaning in steps or histories; give the verb another name", v.Name)
		case v.Driven() && c.Driver == nil:
			return v.At.Errorf(`nothing performs %s; give it "http:" or "redis:", or give the client a "driver:"`, v.Name)
		case v.Driven() && v.Replies != nil:
			return v.At.Errorf(`"replies:" goes with "http:" or "redis:"; a driver states each outcome itself`)
		case !v.Driven() && slices.Contains(driverOnly, kind):
			return v.At.Errorf("only a driver can perform %s", v.Name)
		case !v.Driven() && kind == history.CAS && c.Verbs.Find(string(history.Create)) == nil:
			return v.At.Errorf("cas needs the verb create too, which is sent for a cas from an absent key")
		}
	}
	return nil
}

func (c *Client) check(f *File) error {
	for _, v := range c.Verbs {
		takers := slices.DeleteFunc(slices.Clone(f.Roles), func(r *Role) bool { return !r.Takes(v.Name) })
		if len(takers) == 0 {
			return v.At.Errorf(`no role has %s among its "verbs:"`, v.Name)
		}
		for _, r := range takers {
			err := cmp.Or(v.checkArgs(r.outside(f)), v.check(v.At, r.outside(f), r, v.Operands()))
			if err == nil && v.Driven() {
				err = check(r.outside(f), slices.Concat(c.Driver, c.Env.all())...)
			}
			if err != nil {
				return err
			}
		}
		if err := v.checkReplies(); err != nil {
			return err
		}
	}
	return cmp.Or(c.SignIn.check(f), c.Env.checkVariables(Entry{At: c.At}))
}

// checkReplies also adds the usual replies, where the file lists none with the same meaning.
func (v *Verb) checkReplies() error {
	if v.Driven() {
		return nil
	}
	kind := history.Kind(v.Name)
	for i := range v.Replies {
		r := &v.Replies[i]
		r.At = cmp.Or(r.At, v.At)
		if err := cmp.Or(r.check(kind), r.Condition.check(r.At, v.Request)); err != nil {
			return err
		}
	}
	has := func(outcome history.Outcome, absent bool) bool {
		return slices.ContainsFunc(v.Replies, func(r Reply) bool { return r.Outcome == outcome && r.Absent == absent })
	}
	if (kind == history.CAS || kind == history.Create) && !has(history.Fail, false) {
		return v.At.Errorf(`%s needs "replies:", with one that has "outcome: fail" for when the key holds something else`, v.Name)
	}
	if kind == history.Get && !has(history.OK, true) {
		absent := Reply{Outcome: history.OK, Absent: true, Condition: Condition{Nil: true}}
		if v.HTTP.Given() {
			absent.Condition = Condition{Status: []int{404}}
		}
		v.Replies = append(v.Replies, absent)
	}
	if !has(history.OK, false) {
		v.Replies = append(v.Replies, Reply{Outcome: history.OK})
	}
	return nil
}

func (r *Reply) check(kind history.Kind) (err error) {
	outcome := string(cmp.Or(r.Outcome, history.OK))
	if r.Outcome, err = spell.Pick("outcome", outcome, history.OK, history.Fail, history.Refused, history.Unknown); err != nil {
		return r.At.Wrap(err)
	}
	if (r.Absent || r.Decode != "") && (kind != history.Get || r.Outcome != history.OK) {
		return r.At.Errorf(`"absent:" and "decode:" describe a get that succeeded`)
	}
	if kind == history.Get && r.Outcome == history.OK && r.Nil && !r.Absent {
		return r.At.Errorf(`a nil reply has no value; add "absent: true"`)
	}
	return among(r.At, "encoding", []string{"base64", "hex"}, cmp.Or(r.Decode, "hex"))
}
