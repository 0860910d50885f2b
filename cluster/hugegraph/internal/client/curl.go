package client

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

// shellFunctions has a paragraph that every script needs, and then one for each function that only some do.
//
//go:embed curl.sh
var shellFunctions string

// usualPorts are the REST ports of HugeGraph's own configuration files.
var usualPorts = map[string]int{topology.Server: 8080, topology.PD: 8620, topology.Store: 8520}

// byHand says what a step that no REST call can take does.
var byHand = map[history.Kind]string{
	Transfer: "make it the leader", Compact: "have it compact", Snapshot: "have it save a raft snapshot", AwaitReplicas: "wait until it has caught up",
	AwaitLeader: "wait until a PD leads", "kill": "kill -9 its process", "shutdown": "kill -TERM its process",
	"pause": "kill -STOP its process", "resume": "kill -CONT its process", "restart": "start it again, and wait until it serves",
	"stall": "hold its traffic, and keep its connections open", "cut": "reset its connections, and refuse new ones", "partition": "drop its packets",
	"skew": "set its wall clock that far from the true time", "unskew": "set its wall clock right",
}

// curlScript writes a run's steps as the calls that a Client makes for them.
type curlScript struct {
	nodes []history.Node
	lines []string
	// made has the path of each schema element, and each end of an edge, that the script has created.
	made map[string]bool
	// appends counts the appends to each key.
	appends map[key]int
	markers int64
}

// CurlScript returns a bash script that repeats a run on a new cluster of those nodes.
func CurlScript(t cluster.Transcript, nodes []history.Node) (string, error) {
	s := &curlScript{nodes: nodes, made: map[string]bool{}, appends: map[key]int{}}
	s.add("\n# A Server in service has the whole schema in its cache.")
	for _, server := range s.servers() {
		s.add("must %s", get(key{}.collection()).on(server))
	}
	for _, step := range t.Steps {
		if err := s.step(step); err != nil {
			return "", err
		}
	}
	body := strings.Join(s.lines, "\n") + "\necho right\n"
	return s.opening(t.Heading, body) + body, nil
}

// opening has the variables and functions that the body uses.
func (s *curlScript) opening(heading []string, body string) string {
	text := "#!/usr/bin/env bash\n"
	counts := map[string]int{}
	var addresses string
	for _, n := range s.nodes {
		if name := variable(n.Name); strings.Contains(body, "$"+name) {
			addresses += fmt.Sprintf("%s=${%[1]s:-http://127.0.0.1:%d}\n", name, usualPorts[n.Role]+counts[n.Role])
		}
		counts[n.Role]++
	}
	shape := fmt.Sprintf("Needs curl, jq and a new cluster, with PDs: %d, Stores: %d, Servers: %d, and the vertex and edge caches off.",
		counts[topology.PD], counts[topology.Store], counts[topology.Server])
	for _, line := range append(slices.Clone(heading), shape) {
		text += comment(line) + "\n"
	}
	text += "\n" + addresses
	for i, function := range strings.Split(strings.TrimSpace(shellFunctions), "\n\n") {
		name, _, _ := strings.Cut(function, "(")
		if i < 3 || strings.Contains(body, "\n"+name) {
			text += function + "\n"
		}
	}
	return text
}

func (s *curlScript) add(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

func (s *curlScript) servers() (names []string) {
	for _, n := range s.nodes {
		if n.Role == topology.Server {
			names = append(names, n.Name)
		}
	}
	return names
}

func (s *curlScript) step(step cluster.TakenStep) error {
	s.add("")
	if step.Sleep > 0 {
		s.add("sleep %g", step.Sleep.Seconds())
	}
	op := step.Line
	words := slices.Concat([]string{string(op.Kind), op.Node, op.Peer, op.Key, op.Prefix}, op.Args)
	title := strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
	if how, manual := byHand[op.Kind]; manual || op.Fault {
		if step.Must != "" || step.Within != 0 {
			return fmt.Errorf("it goes wrong in %q, which is no REST call", title)
		}
		s.add("%s\nby_hand", comment(strings.TrimSuffix("BY HAND: "+title+": "+how, ": ")))
		return nil
	}
	s.add("%s", comment(title))
	if op.Kind == HTTP {
		return s.httpStep(step)
	}
	if !slices.Contains(s.servers(), op.Node) {
		return fmt.Errorf("%q goes over gRPC, and curl speaks only REST", title)
	}
	if op.Kind == history.Get || op.Kind == history.Scan {
		return s.read(step)
	}
	return s.write(step)
}

// finish adds a step's last call, which must end as the step did, or as its test says.
func (s *curlScript) finish(step cluster.TakenStep, call string) {
	switch op := step.Line; {
	case step.Within != 0:
		s.add(`limit=%g send %s || [[ $status != 000 ]] || wrong "no answer"`, step.Within.Seconds(), call)
	case step.Must == history.OK:
		s.add(`send %s || wrong "$status $reply"`, call)
	case step.Must != "":
		s.add(`send %s && wrong "it succeeded: $reply"`+"\n"+`[[ $status != 000 ]] || give_up`, call)
	case op.Outcome == history.Unknown:
		s.add("limit=%g send %s", math.Ceil(time.Duration(*op.Return-op.Call).Seconds()), call)
	case op.Outcome == history.OK && op.Expect != history.Any:
		s.add("must %s", call)
	default:
		s.add("send %s", call)
	}
}

func (s *curlScript) httpStep(step cluster.TakenStep) error {
	c, err := cluster.ParseHTTP(step.Request)
	if err != nil {
		return err
	}
	s.add("type=%s send %s", shellQuote(c.Header.Get("Content-Type")), call{c.Method, c.Path, plainText(c.Body)}.on(step.Node))
	tests := []string{"$status == 2*"}
	if c.Status != 0 {
		tests[0] = fmt.Sprint("$status == ", c.Status)
	}
	if c.Contains != "" {
		tests = append(tests, "$reply == *"+shellQuote(c.Contains)+"*")
	}
	if c.Lacks != "" {
		tests = append(tests, "$reply != *"+shellQuote(c.Lacks)+"*")
	}
	switch test := strings.Join(tests, " && "); {
	case step.Must == history.OK || step.Within != 0:
		s.add(`[[ %s ]] || wrong "$status $reply"`, test)
	case step.Must != "":
		s.add(`[[ %s ]] && wrong "$status $reply"`, test)
	}
	return nil
}

// reload adds the calls of Client.reload.
func (s *curlScript) reload(server string, in key) {
	s.markers++
	name := marker(in, s.markers)
	other := slices.DeleteFunc(s.servers(), func(name string) bool { return name == server })[0]
	s.add("# Asked for a name that it has not cached, a Server reloads its cache.")
	s.add("must %s", creation(name, nil).on(other))
	s.add("await %s %s", address(server, name.elementURL()), shellQuote(`"cardinality"`))
}

func variable(node string) string { return strings.ToUpper(strings.ReplaceAll(node, "-", "_")) }

func address(node, path string) string { return `"$` + variable(node) + `"` + shellQuote(path) }

// shellWord is a body that is already quoted for the shell.
type shellWord string

// on returns the arguments of "send". The call's body may also be a shellWord.
func (c call) on(node string) string {
	words := c.method + " " + address(node, c.path)
	switch body := c.body.(type) {
	case nil:
		return words
	case shellWord:
		return words + " " + string(body)
	case plainText:
		return words + " " + shellQuote(string(body))
	}
	text, _ := json.Marshal(c.body)
	return words + " " + shellQuote(string(text))
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

// shellQuote prefers single quotes, since backslashes would make JSON unreadable.
func shellQuote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// comment keeps text on one line, so that none of it can run.
func comment(text string) string { return "# " + strings.Join(strings.Fields(text), " ") }

var counted = regexp.MustCompile(`^([\w.-]*?)(\d{1,9})$`)

// braces writes words for the shell, with each run such as e08 e09 e10 as e{08..10}.
func braces(words []string) string {
	var out []string
	for len(words) > 0 {
		length, parts := 1, counted.FindStringSubmatch(words[0])
		if parts != nil {
			first, _ := strconv.Atoi(parts[2])
			for length < len(words) && words[length] == fmt.Sprintf("%s%0*d", parts[1], len(parts[2]), first+length) {
				length++
			}
		}
		last := words[length-1]
		// Bash would pad every number to the longest.
		if length < 3 || parts[2][0] == '0' && len(last) > len(words[0]) && len(parts[2]) > 1 {
			out, words = append(out, shellQuote(words[0])), words[1:]
		} else {
			out, words = append(out, parts[1]+"{"+parts[2]+".."+last[len(parts[1]):]+"}"), words[length:]
		}
	}
	return strings.Join(out, " ")
}
