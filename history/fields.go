package history

import (
	"errors"
	"slices"

	"github.com/stalemate-dev/stalemate/history/internal/jsonline"
)

var errGivenTwice = errors.New("this field is given twice; letter case does not tell fields apart")

// field is one that a line may have. sets are the row's flags that record its presence.
type field struct {
	name   string
	sets   flags
	decode func(*decoder)
}

// fields has room for 63, since decoder.given has a bit for each.
var fields = slices.Concat(format1Fields, format2Fields, format3Fields)

var format3Fields = []field{
	{"audit", 0, func(d *decoder) { d.flag(isAudit) }},
	{"damages", 0, func(d *decoder) { d.flag(damages) }},
	{"excuse", 0, func(d *decoder) { d.detail.excuse = d.label() }},
	{"violation", 0, func(d *decoder) { d.rare().violation = string(d.Text()) }},
}

var format2Fields = []field{
	{"lower", 0, func(d *decoder) { d.rare().lower = string(d.Text()) }},
	{"upper", 0, func(d *decoder) { d.rare().upper = string(d.Text()) }},
	{"limit", 0, func(d *decoder) {
		if d.rare().limit = int(d.small()); d.rare().limit < 1 {
			d.Fail(errors.New("a limit is 1 or more"))
		}
	}},
	{"order", 0, func(d *decoder) {
		if at := slices.Index(orders[:], Order(lower(d.Text()))); at >= 0 {
			d.detail.order = uint8(at)
		} else {
			d.Fail(errors.New("write ascending, descending or any"))
		}
	}},
	{"own", 0, func(d *decoder) { d.rare().own, _ = d.object() }},
	{"extends", 0, func(d *decoder) { d.flag(extends) }},
	{"as_of", 0, func(d *decoder) { d.rare().asOf = d.Int() }},
}

var format1Fields = []field{
	{"id", hasID, func(d *decoder) { d.row.ID = d.Int() }},
	{"client", 0, func(d *decoder) { d.row.client = d.small() }},
	{"node", 0, func(d *decoder) { d.row.Node = d.label() }},
	{"op", 0, func(d *decoder) { d.row.kind = d.h.kindSymbol(lower(d.Text())) }},
	{"key", hasKey, func(d *decoder) { d.row.Key = d.value() }},
	{"value", hasValue, func(d *decoder) { d.row.Value = d.value() }},
	{"call", 0, func(d *decoder) { d.row.Call = d.time() }},
	{"return", 0, func(d *decoder) { d.row.Return = d.time() }},
	{"since", 0, func(d *decoder) { d.row.Since = d.time() }},
	{"due", 0, func(d *decoder) { d.row.Due = d.time() }},
	{"inside", 0, func(d *decoder) { d.row.Inside = d.time() }},
	{"outcome", 0, func(d *decoder) { d.row.outcome = d.outcome() }},
	{"expect", 0, func(d *decoder) { d.row.expect = d.outcome() }},
	{"size", 0, func(d *decoder) { d.row.size = d.small() }},
	{"from", hasFrom, func(d *decoder) { d.detail.from = d.value() }},
	{"fault", 0, func(d *decoder) { d.flag(isFault) }},
	{"fresh", 0, func(d *decoder) { d.flag(isFresh) }},
	{"excused", 0, func(d *decoder) { d.flag(isExcused) }},
	{"warmup", 0, func(d *decoder) { d.flag(isWarmup) }},
	{"opens", 0, func(d *decoder) { d.flag(opens) }},
	{"items", hasItems, (*decoder).items},
	{"members", hasMembers, (*decoder).members},
	{"steps", 0, (*decoder).readSteps},
	{"prefix", 0, func(d *decoder) { d.detail.prefix = d.label() }},
	{"error", 0, func(d *decoder) { d.detail.err = d.label() }},
	{"except", 0, func(d *decoder) { d.rare().except = d.texts() }},
	{"args", 0, func(d *decoder) { d.rare().args = d.texts() }},
	{"proof", 0, func(d *decoder) { d.rare().proof = string(d.Text()) }},
	{"peer", 0, func(d *decoder) { d.rare().peer = string(d.Text()) }},
	{"undoes", 0, func(d *decoder) { d.rare().undoes = d.Int() }},
	{"part_of", 0, func(d *decoder) {
		if d.rare().partOf = d.Int(); d.rare().partOf != 0 {
			d.row.flags |= isPart
		}
	}},
	{"revokes", 0, func(d *decoder) {
		for more := d.Array(); more; more = d.More(']') {
			d.rare().revokes = append(d.rare().revokes, d.Int())
		}
	}},
	{"counters", 0, func(d *decoder) {
		for more := d.Object(); more; more = d.More('}') {
			d.rare().counters = append(d.rare().counters, Counter{d.h.Text(d.h.symbol(d.Name())), d.Int()})
		}
	}},
	{"format", 0, func(d *decoder) {
		d.header = true
		d.Skip()
	}},
}

// headerFields passes over a header, or one of its nodes, and returns the names
// of its fields. It fails the scanner at a field that is given twice.
func headerFields(s *jsonline.Scanner, top bool) map[string]bool {
	seen := map[string]bool{}
	for more := s.Object(); more; more = s.More('}') {
		name := string(lower(s.Name()))
		if seen[name] {
			s.Fail(fieldError([]byte(name), errGivenTwice))
		}
		switch seen[name] = true; {
		case s.Null():
		case top && name == "nodes":
			for more := s.Array(); more; more = s.More(']') {
				headerFields(s, false)
			}
		default:
			s.Skip()
		}
	}
	return seen
}
