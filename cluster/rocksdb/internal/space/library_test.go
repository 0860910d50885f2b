package space

import (
	"reflect"
	"testing"
)

func TestALibrarysOwnOptionsAreDrawn(t *testing.T) {
	got := map[string]string{}
	for _, o := range listedOptions(map[string]string{
		"brand_new": "false", "new_blob_size": "4096", "new_count": "2", "new_ratio": "1.000000",
		"new_enum": "kOne", "unordered_write": "false", "write_buffer_size": "67108864",
	}) {
		got[o.name] = o.values + "|" + o.with
	}
	want := map[string]string{"brand_new": "true|", "new_blob_size": "65536|" + withBlobs, "new_count": "1 8|", "new_ratio": "0.5|"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
