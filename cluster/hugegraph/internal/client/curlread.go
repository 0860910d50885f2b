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
	var request, values string
	switch {
	case k.inStore():
		request, values = dataRead(step, k)
	case k.kind == graphName:
		request, values = call(http.MethodGet, step.Node, "/graphs", nil), ".graphs[] | select(. != "+string(quote(DefaultGraph))+") | "+named(".", step.Kind, k)
	default:
		request, values = s.elementRead(step, k)
	}
	switch {
	case step.Must != "" || step.Within != 0 || step.Line.Outcome != history.OK:
		s.finish(step, request)
	case step.Params.Has(pageParam.Name):
		s.add("pages %s", strings.TrimPrefix(request, http.MethodGet+" "))
	default:
		s.add("ask %s", request)
	}
	for _, read := range step.Reads {
		s.expect(k, values, read)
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

// dataRead returns a call, and a jq filter for the values in its reply.
func dataRead(step cluster.TakenStep, k key) (request, values string) {
	way, _ := wayOf(step.Kind, k, step.Params)
	query, found := scanQuery(k, way), "(.vertices // .edges)[]?"
	if step.Kind == history.Get {
		query = getQuery(k, way)
	}
	switch way {
	case viaID:
		request, found = call(http.MethodGet, step.Node, k.vertexURL(), nil), "."
	case viaGremlin:
		graph := cmp.Or(k.graph, DefaultGraph)
		script := call(http.MethodPost, step.Node, "/gremlin", scriptFor(step.Kind, k).on("@SOURCE"))
		request, found = strings.Replace(script, "@SOURCE", `__g_'"${SPACE:+$SPACE-}"'`+graph, 1), ".result.data[]?"
	default:
		request = call(http.MethodGet, step.Node, listURL(k, query, step.Params.Int(pageParam.Name, 0)), nil)
	}
	name := ".properties." + nameProperty
	if k.kind == vertex {
		name = ".id"
	}
	return request, fmt.Sprintf("%s | select(.label == %s) | %s | .properties.%s", found, quote(k.dataLabel()), named(name, step.Kind, k), valueProperty)
}

func (s *curlScript) elementRead(step cluster.TakenStep, k key) (request, values string) {
	const value = ".user_data." + valueField + " // empty"
	switch {
	case step.Kind == history.Scan:
		return call(http.MethodGet, step.Node, k.collection(), nil), "(.propertykeys // .vertexlabels)[]? | " + named(".name", step.Kind, k) + " | " + value
	case k.kind == indexes:
		base := indexedLabel(k)
		return call(http.MethodGet, step.Node, base.elementURL(), nil), ".index_labels[]? | ltrimstr(" + string(quote(base.name+"_")) + ")"
	case step.Line.Members != nil:
		values = ".user_data // {} | to_entries[] | select(.key | startswith(" + string(quote(memberField)) + ")) | .value"
	default:
		values = value
	}
	return call(http.MethodGet, step.Node, k.elementURL(), nil), values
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
