package history

import (
	"bytes"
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
