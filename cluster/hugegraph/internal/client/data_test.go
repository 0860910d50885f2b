package client

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

func answering(t *testing.T, status int, body string) *Client {
	c, _ := scripted(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
	return c
}

func TestScanAsksForOneLabelAndPassesOverOtherData(t *testing.T) {
	var query string
	c, _ := scripted(t, func(w http.ResponseWriter, r *http.Request) {
		query = r.URL.RawQuery
		fmt.Fprint(w, `{"vertices":[{"id":7,"label":"theirs","properties":{"age":41,"tags":["a"]}},
			{"id":"v","label":"stalemate_vertex","properties":{"stalemate_value":"3"}}]}`)
	})
	got := c.Do(t.Context(), cluster.Request{Op: history.Op{Node: "s", Kind: history.Scan, Prefix: "vertex:"}})
	if got.Outcome != history.OK || len(got.Items) != 1 || got.Items[0].Key != "vertex:v" || !strings.Contains(query, "label=stalemate_vertex") {
		t.Errorf("asked %s, and got %+v", query, got)
	}
}

func TestAGraphThatWasNeverLoadedRefuses(t *testing.T) {
	c := answering(t, http.StatusNotFound, exception("NotFoundException", "Graph 'g' does not exist"))
	if got := c.Do(t.Context(), request(history.Get, "g/k")); got.Outcome != history.Refused {
		t.Errorf("never loaded: %+v", got)
	}
	c.Do(t.Context(), cluster.Request{Op: history.Op{Node: "s", Kind: DropGraph, Args: []string{"g"}}})
	if got := c.Do(t.Context(), request(history.Get, "g/k")); got.Outcome != history.OK || got.Value != nil {
		t.Errorf("dropped: %+v", got)
	}
}

func TestDeletingAnAbsentVertexFails(t *testing.T) {
	c := answering(t, http.StatusBadRequest, exception("IllegalArgumentException", "No such vertex with id: 'v'"))
	if got := c.Do(t.Context(), request(history.Delete, "vertex:v")); got.Outcome != history.Fail {
		t.Errorf("got %+v", got)
	}
}

func TestADamagedTypedPropertyChangesTheValue(t *testing.T) {
	k := key{kind: typed, name: "person.p"}
	if item, _ := datumOf(k, "12").item(k); *item.Value != "12" {
		t.Fatalf("a sound vertex reads as %q", *item.Value)
	}
	for _, field := range typedFields {
		d := datumOf(k, "12")
		d.Properties[field.name] = json.RawMessage(field.json(13))
		if item, _ := d.item(k); !strings.Contains(*item.Value, field.name) {
			t.Errorf("with another write's %s it reads as %q", field.name, *item.Value)
		}
	}
}

func FuzzOnlyProperty(f *testing.F) {
	f.Add([]byte("\x08\x01\x01\x04\x0212"))
	if got := onlyProperty([]byte("\x08\x01\x01\x04\x0212")); got != "12" {
		f.Errorf("got %q", got)
	}
	f.Fuzz(func(t *testing.T, row []byte) {
		if got := onlyProperty(row); strings.ToValidUTF8(got, "") != got {
			t.Errorf("%q is not text", got)
		}
	})
}
