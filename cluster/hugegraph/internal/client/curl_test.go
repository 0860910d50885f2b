package client

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

func TestBashExpandsBracesToTheSameWords(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		var words []string
		for range rapid.IntRange(1, 3).Draw(t, "runs") {
			stem := rapid.SampledFrom([]string{"", "e", "a.b1-", "$(x) '"}).Draw(t, "stem")
			first, width := rapid.IntRange(0, 105).Draw(t, "first"), rapid.IntRange(1, 3).Draw(t, "width")
			for n := range rapid.IntRange(1, 12).Draw(t, "length") {
				words = append(words, fmt.Sprintf("%s%0*d", stem, width, first+n))
			}
		}
		got, err := exec.Command("bash", "-c", `printf '%s\n' `+braces(words)).Output()
		if want := strings.Join(words, "\n") + "\n"; err != nil || string(got) != want {
			t.Fatalf("%s gave %q, want %q: %v", braces(words), got, want, err)
		}
	})
}

func succeeded(op history.Op) cluster.TakenStep {
	op.Outcome = history.OK
	return cluster.TakenStep{Request: cluster.Request{Op: op}, Line: op}
}

func TestAScriptsStatus(t *testing.T) {
	for _, tool := range []string{"curl", "jq"} {
		_, err := exec.LookPath(tool)
		testenv.Need(t, err)
	}
	marker := filepath.Join(t.TempDir(), "ran")
	get := succeeded(history.Op{Node: "server-0", Kind: history.Get, Key: "k"})
	get.Reads = []cluster.ExpectedRead{{Seen: get.Line, Allowed: []history.Op{{Outcome: history.OK, Value: new("2")}}}}
	script, err := CurlScript(cluster.Transcript{Heading: []string{"a\ntouch " + marker}, Steps: []cluster.TakenStep{
		succeeded(history.Op{Node: "server-0", Kind: history.Put, Key: "k", Value: new("2")}),
		succeeded(history.Op{Node: "pd-0", Kind: "remove", Fault: true, Args: []string{"x\ntouch " + marker}}),
		get,
	}}, []history.Node{{Name: "server-0", Role: topology.Server}})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		status      int
		body, typed string
		want        int
	}{
		{200, `{"user_data":{"value":"2"}}`, "\n", 0},
		{200, `{"user_data":{"value":"1"}}`, "\n", 1},
		{200, `{"user_data":{"value":"2"}}`, "", 2}, // nobody took the fault's step
		{200, `<html>`, "\n", 2},
		{500, `{}`, "\n", 2},
	} {
		_, server := scripted(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		cmd := exec.Command("bash", "-c", script)
		cmd.Env, cmd.Stdin = append(os.Environ(), "SERVER_0="+server.URL, "no_proxy=*"), strings.NewReader(c.typed)
		output, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != c.want {
			t.Errorf("%+v: exited %d with %s", c, cmd.ProcessState.ExitCode(), output)
		}
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("text in a comment was run")
	}
}

func TestGRPCIsNotExported(t *testing.T) {
	steps := []cluster.TakenStep{succeeded(history.Op{Node: "pd-0", Kind: history.Get, Key: "kv:k"})}
	if _, err := CurlScript(cluster.Transcript{Steps: steps}, nil); err == nil || !strings.Contains(err.Error(), "gRPC") {
		t.Errorf("got %v", err)
	}
}
