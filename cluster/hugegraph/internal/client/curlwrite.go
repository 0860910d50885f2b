package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// maxSpelledOut is the most elements of a batch that a script lists. jq makes those of a longer one.
const maxSpelledOut = 3

// write adds the calls of any step on a Server but a read.
func (s *curlScript) write(step cluster.TakenStep) error {
	switch server := step.Node; step.Kind {
	case Reload:
		s.reload(server, key{})
	case Query:
		s.finish(step, queryCall.on(server))
	case ClearGraph, DropGraph:
		empty, graph := emptying(step.Request)
		if step.Kind == DropGraph {
			maps.DeleteFunc(s.made, func(path string, _ bool) bool { return strings.HasPrefix(path, graph.url("/")) })
		}
		s.finish(step, empty.on(server))
	case CreateGraph:
		s.createGraph(step)
	case CreateIndex:
		set, index, _ := indexOf(step.Request)
		s.ensure(server, dataLabels(set)...)
		s.finish(step, index.creation(set).on(server))
		if index.Rebuild && step.Line.Outcome == history.OK {
			s.add(`await %s"$(jq .task_id <<<"$reply")" '"success"'`, address(server, set.url("/tasks/")))
		}
	default:
		return s.writeKey(step)
	}
	return nil
}

func (s *curlScript) createGraph(step cluster.TakenStep) {
	config := GraphConfig(step.Args[0], nil)
	config["pd.peers"] = "@PDS"
	asJSON, asText := graphCreation(config)
	calls := fmt.Sprintf(`send %s || [[ $status != 415 ]] || type=text/plain send %s`, asJSON.on(step.Node), asText.on(step.Node))
	s.add("# Releases before 1.7.0 take it as text.\n%s", strings.ReplaceAll(calls, "@PDS", `'"${PD_PEERS:-127.0.0.1:8686}"'`))
	if step.Must == history.OK {
		s.add(`[[ $status == 2* ]] || wrong "$status $reply"`)
	} else if step.Line.Outcome == history.OK && step.Line.Expect != history.Any {
		s.add(`[[ $status == 2* ]] || give_up`)
	}
}

func (s *curlScript) writeKey(step cluster.TakenStep) error {
	k, err := keyOf(step.Request)
	if err != nil {
		return err
	}
	if k.kind == record {
		return errors.New("PD's records are read over gRPC, and curl speaks only REST")
	}
	// An append to an index past the last is exported as one that the Server turns down.
	writes, err := writesOf(step.Request, k, min(s.appends[k], maxIndexes-1))
	if step.Kind == history.Append {
		s.appends[k]++
	}
	for _, w := range writes {
		s.writeOne(step, k, w)
	}
	return err
}

// writeOne adds the calls of Client.writeOne. Where the client learns from an error that
// something is missing, the script goes by what it has made, and so stays short.
func (s *curlScript) writeOne(step cluster.TakenStep, k key, w write) {
	server, succeeded := step.Node, step.Line.Outcome == history.OK
	if w.needs != nil {
		s.ensure(server, *w.needs)
	}
	if w.items != nil {
		s.ensure(server, dataLabels(k)...)
		s.putEnds(server, k, w.items)
	}
	if len(w.items) > maxSpelledOut && k.kind != typed {
		w.body = shortBatch(k, w.items)
	}
	switch {
	case w.lookup != nil:
		s.add("ask %s", w.lookup.on(server))
		s.finish(step, w.on(server)+`"$(jq -r '.edges[0].id | @uri' <<<"$reply")"`)
	case w.create != nil && !s.made[k.elementURL()]:
		s.finish(step, w.create.on(server))
	case w.create != nil && succeeded: // the element may have been deleted, or not
		s.add("if ! send %s; then", w.on(server))
		s.finish(step, w.create.on(server))
		s.lines[len(s.lines)-1] = "  " + s.lines[len(s.lines)-1] + "\nfi"
	default:
		s.finish(step, w.on(server))
	}
	if w.awaitRemoval && succeeded {
		s.add("await %s NotFound", address(server, w.path))
	}
	if step.Kind != history.Delete && (k.kind == propertyKey || k.kind == label) {
		s.made[k.elementURL()] = true
	}
}

// isNew reports whether the script has yet to make what is at a path, and notes that it will.
func (s *curlScript) isNew(path string) bool {
	made := s.made[path]
	s.made[path] = true
	return !made
}

// ensure makes labels and their properties, unless the script has. The cluster may have them already.
func (s *curlScript) ensure(server string, labels ...definition) {
	for _, d := range labels {
		for _, creation := range d.calls {
			if s.isNew(creation.path + "/" + creation.body.(element).Name) {
				s.add("send %s", creation.on(server))
			}
		}
	}
}

// putEnds writes the vertices that edges join, unless the script has.
func (s *curlScript) putEnds(server string, like key, items []history.Item) {
	ends := slices.DeleteFunc(endsOf(like, items), func(name string) bool { return !s.isNew(like.url("/" + endID(name))) })
	for names := range slices.Chunk(ends, maxBatch) {
		put := endsCall(like, nil)
		put.body = forEach(names, "0", endDatum("@NAME"))
		s.add("must %s", put.on(server))
	}
}

// shortBatch returns a command that prints the body of a batch.
func shortBatch(like key, items []history.Item) shellWord {
	var names []string
	for _, item := range items {
		names = append(names, like.of(item).name)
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
