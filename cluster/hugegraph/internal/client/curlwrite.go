package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// maxSpelledOut is the most elements of a batch that a script lists. jq makes those of a longer one.
const maxSpelledOut = 3

// write adds the calls of any step on a Server but a read.
func (s *curlScript) write(step cluster.TakenStep) error {
	var graph key
	if len(step.Args) > 0 {
		graph.graph = step.Args[0]
	}
	switch server := step.Node; step.Kind {
	case Reload:
		s.reload(server, key{})
	case Query:
		s.finish(step, call(http.MethodGet, server, key{}.url("/graph/vertices?limit=1"), nil))
	case ClearGraph, DropGraph:
		s.forget(graph.graph, step.Kind)
		s.finish(step, call(http.MethodDelete, server, emptyingURL(graph, step.Kind), nil))
	case CreateGraph:
		s.createGraph(step, graph)
	case CreateIndex:
		set, index, _ := indexOf(step.Request)
		s.ensureDataLabel(server, set)
		s.finish(step, call(http.MethodPost, server, set.url("/schema/indexlabels"), index))
		if index.Rebuild && step.Line.Outcome == history.OK {
			s.add(`await %s"$(jq .task_id <<<"$reply")" '"success"'`, address(server, set.url("/tasks/")))
		}
	default:
		k, err := keyOf(step.Request)
		switch {
		case err != nil:
			return err
		case k.kind == record:
			return errors.New("PD's records are read over gRPC, and curl speaks only REST")
		case k.inStore():
			s.writeData(step, k)
		default:
			s.writeElement(step, k)
		}
	}
	return nil
}

func (s *curlScript) forget(graph string, how history.Kind) {
	for k := range s.made {
		if how == DropGraph && k.graph == graph {
			delete(s.made, k)
		}
	}
}

func (s *curlScript) createGraph(step cluster.TakenStep, graph key) {
	config := withNickname(GraphConfig(graph.graph, nil))
	delete(config, "pd.peers")
	text, _ := json.Marshal(config)
	s.add(`config=$(jq --arg pds "${PD_PEERS:-127.0.0.1:8686}" '.["pd.peers"] = $pds' <<<%s)`, shellQuote(string(text)))
	s.add("# Releases before 1.7.0 take it as text.")
	s.add(`send %s || [[ $status != 415 ]] || type=text/plain send %s`, call(http.MethodPost, step.Node, graph.url(""), shellWord(`"$config"`)),
		call(http.MethodPost, step.Node, graph.url(""), shellWord(`"$(jq -r 'to_entries[] | "\(.key)=\(.value)"' <<<"$config")"`)))
	if step.Must == history.OK {
		s.add(`[[ $status == 2* ]] || wrong "$status $reply"`)
	} else if step.Line.Outcome == history.OK && step.Line.Expect != history.Any {
		s.add(`[[ $status == 2* ]] || give_up`)
	}
}

func (s *curlScript) writeElement(step cluster.TakenStep, k key) {
	if step.Kind == history.Delete {
		s.finish(step, call(http.MethodDelete, step.Node, k.elementURL(), nil))
		if k.kind == label && step.Line.Outcome == history.OK {
			s.add("await %s NotFound", address(step.Node, k.elementURL()))
		}
		return
	}
	data, earlier := userData{valueField: *step.Value}, s.appends[k]
	if step.Kind == history.Append {
		data, s.appends[k] = userData{memberField + *step.Value: *step.Value}, earlier+1
	}
	if k.kind == indexes {
		s.ensure(step.Node, indexedLabel(k), indexedProperties(), indexedLabel(k).collection(), elementOf(indexedLabel(k), nil, indexedProperties()...))
		s.finish(step, call(http.MethodPost, step.Node, k.url("/schema/indexlabels"), nthIndex(k, *step.Value, min(earlier, maxIndexes-1))))
		return
	}
	create := call(http.MethodPost, step.Node, k.collection(), elementOf(k, data))
	update := call(http.MethodPut, step.Node, k.elementURL()+"?action=append", element{Name: k.name, UserData: data})
	switch {
	case step.Kind == history.Create || !s.made[k]:
		s.finish(step, create)
	case step.Line.Outcome != history.OK:
		s.finish(step, update)
	default: // it may have been deleted, or not
		s.add("if ! send %s; then", update)
		s.finish(step, create)
		s.lines[len(s.lines)-1] = "  " + s.lines[len(s.lines)-1] + "\nfi"
	}
	s.made[k] = true
}

// ensure makes a label and its properties, unless the script has. The cluster may have them already.
func (s *curlScript) ensure(server string, name key, fields []property, collection string, e element) {
	if s.made[name] {
		return
	}
	for _, field := range fields {
		if k := (key{graph: name.graph, name: field.name}); !s.made[k] {
			s.made[k] = true
			s.add("send %s", call(http.MethodPost, server, k.collection(), field.element()))
		}
	}
	s.made[name] = true
	s.add("send %s", call(http.MethodPost, server, collection, e))
}

// ensureDataLabel is Client.ensureDataLabel.
func (s *curlScript) ensureDataLabel(server string, k key) {
	own := key{graph: k.graph, kind: label, name: k.dataLabel()}
	if k.kind != edge {
		s.ensure(server, own, k.dataProperties(), own.collection(), elementOf(own, nil, k.dataProperties()...))
		return
	}
	s.ensure(server, own.named(endLabel), nil, own.collection(), elementOf(own.named(endLabel), nil))
	s.ensure(server, own, k.dataProperties(), k.url("/schema/edgelabels"), edgeLabelElement())
}

func (s *curlScript) writeData(step cluster.TakenStep, k key) {
	server := step.Node
	switch {
	case step.Kind == history.Delete && k.kind == edge:
		s.add("ask %s", call(http.MethodGet, server, listURL(k, getQuery(k, viaOut), 0), nil))
		s.finish(step, call(http.MethodDelete, server, k.dataURL()+"/", nil)+`"$(jq -r '.edges[0].id | @uri' <<<"$reply")"`)
		return
	case step.Kind == history.Delete:
		s.finish(step, call(http.MethodDelete, server, k.vertexURL(), nil))
		return
	}
	s.ensureDataLabel(server, k)
	items := step.Items
	if step.Kind != history.Batch {
		items = []history.Item{{Key: step.Key, Value: step.Value}}
	}
	if k.kind == edge {
		s.putEnds(server, k, items)
	}
	if len(items) == 1 {
		s.finish(step, call(http.MethodPost, server, k.dataURL(), datumOf(k, *items[0].Value)))
		return
	}
	for chunk := range slices.Chunk(items, maxBatch) {
		s.finish(step, call(http.MethodPost, server, k.dataURL()+"/batch", batchBody(k, chunk)))
	}
}

// putEnds writes the vertices that edges join, unless the script has.
func (s *curlScript) putEnds(server string, like key, edges []history.Item) {
	var names []string
	for _, item := range edges {
		k, _ := parseKey(item.Key)
		source, target, _ := k.parts()
		for _, name := range []string{source, target} {
			if end := (key{graph: like.graph, kind: vertex, name: endID(name)}); !s.made[end] {
				s.made[end], names = true, append(names, name)
			}
		}
	}
	for chunk := range slices.Chunk(names, maxBatch) {
		s.add("must %s", call(http.MethodPost, server, like.url("/graph/vertices/batch"), forEach(chunk, "0", endDatum(quote(endID("@NAME"))))))
	}
}

func batchBody(like key, items []history.Item) any {
	var names []string
	var data []datum
	for _, item := range items {
		k, _ := parseKey(item.Key)
		names, data = append(names, k.name), append(data, datumOf(k, *item.Value))
	}
	if len(items) <= maxSpelledOut || like.kind == typed {
		return data
	}
	template := like.named("@NAME")
	if like.kind == edge {
		template = like.named("@SOURCE.@TARGET")
	}
	return forEach(names, *items[0].Value, datumOf(template, "@VALUE"))
}

// forEach has jq fill in a template for each name. The values of a batch count up from its first.
func forEach(names []string, firstValue string, template datum) shellWord {
	text, _ := json.Marshal(template)
	filled := strings.NewReplacer(
		"@SOURCE.@TARGET", `\(.value)`, "@NAME", `\(.value)`, "@VALUE", `\(.key + `+firstValue+`)`,
		"@SOURCE", `\(.value / "." | first)`, "@TARGET", `\(.value / "." | .[1:] | join("."))`,
	).Replace(string(text))
	return shellWord(fmt.Sprintf(`"$(jq -nc %s --args -- %s)"`, shellQuote("$ARGS.positional | to_entries | map("+filled+")"), braces(names)))
}
