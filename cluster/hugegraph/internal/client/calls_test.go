package client

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// strictServer turns down what a new Server would: an unknown element, data with no label, and an edge with no ends.
type strictServer struct {
	mu     sync.Mutex
	schema map[string]bool
	ends   bool
	// accepted has the calls that it took, but for those which only look for one of the client's own labels.
	accepted []string
}

func (s *strictServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text, _ := io.ReadAll(r.Body)
	body := strings.TrimSpace(string(text))
	status, message := s.answer(r, body)
	if status != http.StatusOK {
		w.WriteHeader(status)
		fmt.Fprint(w, exception("NotFoundException", message))
		return
	}
	if r.Method != http.MethodGet || !strings.Contains(r.URL.Path, "labels/"+reserved) {
		s.accepted = append(s.accepted, r.Method+" "+r.RequestURI+" "+body)
	}
	fmt.Fprint(w, `{"id":1,"task_id":7,"task_status":"success","edges":[{"id":"a>1"}]}`)
}

func (s *strictServer) answer(r *http.Request, body string) (status int, message string) {
	var named struct{ Name, Label string }
	_ = json.NewDecoder(strings.NewReader(strings.TrimPrefix(body, "["))).Decode(&named)
	path := strings.Split(r.URL.Path, "/") // "", graphs, GRAPH, schema, COLLECTION, NAME
	switch post := r.Method == http.MethodPost; {
	case r.URL.Path == "/graphspaces":
		return http.StatusNotFound, ""
	case post && len(path) == 3 && r.Header.Get("Content-Type") != "text/plain":
		return http.StatusUnsupportedMediaType, ""
	case len(path) < 5:
	case path[3] == "schema" && post && s.schema[path[2]+named.Name]:
		return http.StatusBadRequest, "it has existed"
	case path[3] == "schema" && post:
		s.schema[path[2]+named.Name] = true
	case path[3] == "schema" && len(path) > 5:
		if !s.schema[path[2]+path[5]] {
			return http.StatusNotFound, "no such element"
		}
		s.schema[path[2]+path[5]] = r.Method != http.MethodDelete
	case post && !s.schema[path[2]+named.Label]:
		return http.StatusBadRequest, "Undefined vertex label"
	case post && named.Label == edgeLabel && !s.ends:
		return http.StatusBadRequest, "Invalid vertex id"
	case post:
		s.ends = s.ends || named.Label == endLabel
	}
	return http.StatusOK, ""
}

// stepOf reads such as "scan vertex: page=2". A batch is of a number of keys with a stem.
func stepOf(t *testing.T, line string) cluster.TakenStep {
	words := strings.Fields(line)
	op := history.Op{Node: "s", Kind: history.Kind(words[0]), Value: new("1")}
	var params cluster.Params
	for _, word := range words[1:] {
		name, value, _ := strings.Cut(word, "=")
		if i := slices.IndexFunc(ScanParams, func(p cluster.Param) bool { return p.Name == name }); i >= 0 {
			param, err := ScanParams[i].Parse(value)
			if err != nil {
				t.Fatal(err)
			}
			params = append(params, param)
		} else {
			op.Args = append(op.Args, word)
		}
	}
	switch op.Kind {
	case history.Batch:
		var count int
		_, _ = fmt.Sscan(op.Args[1], &count)
		for i := range count {
			op.Items = append(op.Items, history.Item{Key: fmt.Sprint(op.Args[0], i), Value: new(fmt.Sprint(10 + i))})
		}
	case history.Scan:
		op.Prefix = op.Args[0]
	case history.Get, history.Put, history.Create, history.Append, history.Delete:
		op.Key = op.Args[0]
	}
	step := succeeded(op)
	step.Params = params
	return step
}

func TestAScriptMakesTheClientsCalls(t *testing.T) {
	for _, tool := range []string{"curl", "jq"} {
		_, err := exec.LookPath(tool)
		testenv.Need(t, err)
	}
	var steps []cluster.TakenStep
	for line := range strings.SplitSeq(`put k; put k; get k; append list; delete k; put k; scan k; create label:l; scan label:; delete label:l;
		append indexes:i; put vertex:v; get vertex:v; get vertex:v via=gremlin; delete vertex:v; batch vertex:w 501; scan vertex: page=2;
		batch edge:a.b 5; get edge:a.b0 via=in; delete edge:a.b0; batch typed:p.n 4; create-index p range; scan typed:p. via=range;
		create unique:u.n; query; create-graph g; put g/vertex:v; get graph:g; scan graph:; clear-graph g; drop-graph g`, ";") {
		steps = append(steps, stepOf(t, line))
	}

	byClient := &strictServer{schema: map[string]bool{}}
	c, _ := scripted(t, byClient.ServeHTTP)
	for _, step := range steps {
		if reply := c.Do(t.Context(), step.Request); reply.Outcome != history.OK {
			t.Fatalf("%s %s: %+v", step.Kind, step.Args, reply)
		}
	}

	byScript := &strictServer{schema: map[string]bool{}}
	_, server := scripted(t, byScript.ServeHTTP)
	script, err := CurlScript(cluster.Transcript{Steps: steps}, []history.Node{{Name: "s", Role: topology.Server}})
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("bash", "-c", script)
	cmd.Env = append(os.Environ(), "S="+server.URL, "PD_PEERS=@", "no_proxy=*")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}

	// The script begins by filling the Server's cache, and this client knows of no PD.
	got := strings.Split(strings.ReplaceAll(strings.Join(byScript.accepted[1:], "\x00"), "pd.peers=@", "pd.peers="), "\x00")
	for i, want := range byClient.accepted {
		if i == len(got) || got[i] != want {
			t.Fatalf("call %d of the client is %.300q, and the script goes on with %.300q", i, want, got[i:min(i+1, len(got))])
		}
	}
	if len(got) != len(byClient.accepted) {
		t.Errorf("the script also calls %.300q", got[len(byClient.accepted):])
	}
}
