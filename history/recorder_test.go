package history

import (
	"bytes"
	"fmt"
	"testing"
)

func TestAHistoryCutShortHasTheWriteInFlight(t *testing.T) {
	var file bytes.Buffer
	r, err := NewRecorder(&file, Header{Scenario: "s"})
	if err != nil {
		t.Fatal(err)
	}
	put, get := Op{Kind: Put, Key: "k\n\"é", Value: new("1")}, Op{Kind: Get, Key: "k"}
	r.Begin(&put)
	r.Begin(&get)
	get.Outcome = OK
	r.End(&get)
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	if !bytes.Contains(file.Bytes(), []byte(`"value":null`)) {
		t.Errorf("an absent value is not written as null:\n%s", &file)
	}
	h, err := Read(&file, "h")
	if err != nil || h.Len() != 2 || h.Header.Format != AuditedFormat {
		t.Fatalf("read %+v, %v", h, err)
	}
	if got := h.Op(0); got.Key != put.Key || got.Outcome != Unknown || got.Return != nil {
		t.Errorf("the put came back as %+v", got)
	}
}

func TestABranchHasItsOwnLinesAmongTheTrunks(t *testing.T) {
	var files [3]bytes.Buffer
	trunk, err := NewRecorder(&files[0], Header{})
	if err != nil {
		t.Fatal(err)
	}
	trunk.Mark(Op{Kind: "before", Outcome: OK})
	first, second := trunk.Branch(&files[1]), trunk.Branch(&files[2])
	first.Mark(Op{Kind: "first", Outcome: OK})
	trunk.Mark(Op{Kind: "shared", Outcome: OK})
	second.Mark(Op{Kind: "second", Outcome: OK})
	if err := trunk.Close(); err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"before 1 shared 3 ", "first 2 shared 3 ", "shared 3 second 4 "} {
		h, err := Read(&files[i], "h")
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for row := range h.Len() {
			got += fmt.Sprint(h.Kind(row), " ", h.Row(row).ID, " ")
		}
		if got != want {
			t.Errorf("history %d has %q, want %q", i, got, want)
		}
	}
}
