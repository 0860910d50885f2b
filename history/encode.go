package history

import (
	"strconv"

	"github.com/stalemate-dev/stalemate/history/internal/jsonline"
)

// line builds one JSON object. It is written by hand because recording a million operations
// takes 80% less CPU time with it than with encoding/json, which would slow the top rate of
// load to vegeta's. The checker's BenchmarkBesideLibraries measures that.
type line []byte

// MarshalJSON returns the operation's line in a history.
func (op Op) MarshalJSON() ([]byte, error) { return op.appendJSON(nil), nil }

func (op *Op) appendJSON(buf []byte) []byte {
	l := line(strconv.AppendInt(append(buf, `{"id":`...), op.ID, 10))
	if !op.Fault {
		l.number("client", int64(op.Client))
	}
	l.text("node", op.Node)
	l.text("op", string(op.Kind))
	l.operands(op)
	l.flag("fault", op.Fault)
	l.flag("damages", op.Damages)
	l.text("peer", op.Peer)
	l.nonZero("undoes", op.Undoes)
	l.text("proof", op.Proof)
	l.time("since", op.Since)
	l.nonZero("as_of", op.AsOf)
	l.flag("fresh", op.Fresh)
	l.flag("excused", op.Excused)
	l.time("due", op.Due)
	l.number("call", op.Call)
	l.time("return", op.Return)
	l.nonZero("inside", op.Inside)
	l.text("outcome", string(op.Outcome))
	l.text("error", op.Error)
	l.text("violation", op.Violation)
	l.text("expect", string(op.Expect))
	l.text("excuse", string(op.Excuse))
	l.flag("audit", op.Audit)
	l.flag("warmup", op.Warmup)
	l.flag("opens", op.Opens)
	l.nonZero("part_of", op.PartOf)
	if len(op.Revokes) > 0 {
		l.group("revokes", "[]", len(op.Revokes), func(i int) { l = strconv.AppendInt(l, op.Revokes[i], 10) })
	}
	if len(op.Counters) > 0 {
		l.group("counters", "{}", len(op.Counters), func(i int) {
			l.quote(op.Counters[i].Name)
			l = strconv.AppendInt(append(l, ':'), op.Counters[i].Value, 10)
		})
	}
	return append(l, '}')
}

func (l *line) operands(op *Op) {
	if op.Key != "" || op.Kind.keyed() && !op.Fault {
		l.name("key")
		l.quote(op.Key)
	}
	if op.Kind == CAS {
		l.name("from")
		l.value(op.From)
	}
	answered := op.Outcome == OK
	switch {
	case op.Members != nil:
		l.texts("members", op.Members)
	case op.Value != nil, op.Kind == CAS, op.Kind == Get && answered:
		l.name("value")
		l.value(op.Value)
	}
	if op.Kind == Scan {
		l.name("prefix")
		l.quote(op.Prefix)
	}
	if len(op.Except) > 0 {
		l.texts("except", op.Except)
	}
	l.text("lower", op.Lower)
	l.text("upper", op.Upper)
	l.nonZero("limit", int64(op.Limit))
	l.text("order", string(op.Order))
	if len(op.Items) > 0 || op.Kind == Batch || op.Kind == Scan && answered {
		l.items("items", op.Items)
	}
	if len(op.Steps) > 0 {
		l.steps(op)
	}
	if len(op.Own) > 0 {
		l.items("own", op.Own)
	}
	l.flag("extends", op.Extends)
	if len(op.Args) > 0 {
		l.texts("args", op.Args)
	}
	l.nonZero("size", int64(op.Size))
}

func (l *line) name(name string) {
	*l = append(append(append(*l, ',', '"'), name...), '"', ':')
}

func (l *line) number(name string, n int64) {
	l.name(name)
	*l = strconv.AppendInt(*l, n, 10)
}

func (l *line) nonZero(name string, n int64) {
	if n != 0 {
		l.number(name, n)
	}
}

func (l *line) time(name string, t *int64) {
	if t != nil {
		l.number(name, *t)
	}
}

func (l *line) flag(name string, set bool) {
	if set {
		l.name(name)
		*l = append(*l, "true"...)
	}
}

func (l *line) text(name, s string) {
	if s != "" {
		l.name(name)
		l.quote(s)
	}
}

func (l *line) texts(name string, list []string) {
	l.group(name, "[]", len(list), func(i int) { l.quote(list[i]) })
}

func (l *line) items(name string, items []Item) {
	l.group(name, "{}", len(items), func(i int) {
		l.quote(items[i].Key)
		*l = append(*l, ':')
		l.value(items[i].Value)
	})
}

func (l *line) group(name, brackets string, n int, element func(int)) {
	l.name(name)
	*l = append(*l, brackets[0])
	for i := range n {
		if i > 0 {
			*l = append(*l, ',')
		}
		element(i)
	}
	*l = append(*l, brackets[1])
}

func (l *line) value(v *string) {
	if v == nil {
		*l = append(*l, "null"...)
		return
	}
	l.quote(*v)
}

func (l *line) quote(s string) {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			*l = jsonline.AppendString(*l, s)
			return
		}
	}
	*l = append(append(append(*l, '"'), s...), '"')
}
