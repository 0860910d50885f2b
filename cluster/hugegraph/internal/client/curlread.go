package client

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// read adds the calls of a get or a scan, and its test. Since each write has a value of
// its own, an answer is compared as a list of values.
func (s *curlScript) read(step cluster.TakenStep) error {
	k, err := keyOf(step.Request)
	if err != nil {
		return err
	}
	if step.Fresh && k.inSchema() {
		s.reload(step.Node, k)
	}
	request := strings.Replace(readCall(step.Kind, k, step.Params, "__g_@SPACE").on(step.Node), "@SPACE", `'"${SPACE:+$SPACE-}"'`, 1)
	switch {
	case step.Must != "" || step.Within != 0 || step.Line.Outcome != history.OK:
		s.finish(step, request)
	case step.Params.Has(pageParam.Name):
		s.add("pages %s", strings.TrimPrefix(request, http.MethodGet+" "))
	default:
		s.add("ask %s", request)
	}
	for _, read := range step.Reads {
		s.expect(k, valueFilter(step, k), read)
	}
	return nil
}

// named is a jq filter that keeps what has the name of a get's key, or the prefix of a scan's.
func named(field string, op history.Kind, k key) string {
	if op == history.Get {
		return fmt.Sprintf("select(%s == %s)", field, quote(k.name))
	}
	return fmt.Sprintf("select(%s | startswith(%s))", field, quote(k.name))
}

// valueFilter returns the jq filter that takes a read's values from its reply.
func valueFilter(step cluster.TakenStep, k key) string {
	const value = ".user_data." + valueField + " // empty"
	switch {
	case k.inStore():
		way, _ := wayOf(step.Kind, k, step.Params)
		found := cmp.Or(map[via]string{viaID: ".", viaGremlin: ".result.data[]?"}[way], "(.vertices // .edges)[]?")
		name := ".properties." + nameProperty
		if k.kind == vertex {
			name = ".id"
		}
		return fmt.Sprintf("%s | select(.label == %s) | %s | .properties.%s", found, quote(k.dataLabel()), named(name, step.Kind, k), valueProperty)
	case k.kind == graphName && step.Kind == history.Get:
		return "select(.exception | not) | " + string(quote(k.name))
	case k.kind == graphName:
		return ".graphs[] | select(. != " + string(quote(DefaultGraph)) + ") | " + named(".", step.Kind, k)
	case step.Kind == history.Scan:
		return "(.propertykeys // .vertexlabels)[]? | " + named(".name", step.Kind, k) + " | " + value
	case k.kind == indexes:
		return ".index_labels[]? | ltrimstr(" + string(quote(indexedLabel(k).name+"_")) + ")"
	case step.Line.Members != nil:
		return ".user_data // {} | to_entries[] | select(.key | startswith(" + string(quote(memberField)) + ")) | .value"
	}
	return value
}

func (s *curlScript) expect(k key, values string, read cluster.ExpectedRead) {
	filter, ordered := "map("+values+")", read.Seen.Order == history.Ascending
	if !ordered {
		filter += " | sort_by(length, .)"
	}
	line := "expect " + shellQuote(filter)
	for _, answer := range read.Allowed {
		if answer.Outcome != history.OK {
			continue
		}
		words := valuesOf(k, answer)
		if !ordered {
			slices.SortFunc(words, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
		}
		if short := braces(words); strings.Contains(short, "{") {
			line += ` "$(echo ` + short + `)"`
		} else {
			line += " " + shellQuote(strings.Join(words, " "))
		}
	}
	s.add("%s", line)
}

// valuesOf lists what a read returned. Graphs all have one value, so they go by their names.
func valuesOf(k key, answer history.Op) []string {
	words, items := slices.Clone(answer.Members), answer.Items
	if answer.Value != nil {
		items = []history.Item{{Key: answer.Key, Value: answer.Value}}
	}
	for _, item := range items {
		if k.kind == graphName {
			words = append(words, strings.TrimPrefix(item.Key, k.named("").String()))
		} else {
			words = append(words, *item.Value)
		}
	}
	return words
}
