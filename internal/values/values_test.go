package values

import (
	"bytes"
	"compress/flate"
	"math"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

func TestPaddingComesOffOnlyWhenIntact(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		number := rapid.Int64Range(1, 1e9).Draw(t, "number")
		filler := Filler{rapid.IntRange(0, 95).Draw(t, "repeated"), rapid.Bool().Draw(t, "binary")}
		form := Form{rapid.IntRange(0, 3000).Draw(t, "size"), filler}
		wire, reader := form.Append([]byte("before"), number)[len("before"):], Reader{}
		got, gotForm, intact := reader.Read(wire)
		if len(wire) != max(form.Size, len(strconv.FormatInt(number, 10))) || got != number || !intact || bytes.Contains(wire, []byte(",")) {
			t.Fatalf("%d as %+v is %q, and comes back as %d, %t", number, form, wire, got, intact)
		}
		if again := gotForm.Append(nil, got); !bytes.Equal(again, wire) {
			t.Fatalf("%q is made again as %q", wire, again)
		}
		wire[rapid.IntRange(0, len(wire)-1).Draw(t, "at")] ^= 1
		if got, _, intact := reader.Read(wire); intact && got == number {
			t.Fatalf("%q passes for %d", wire, number)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add([]byte("17.50.abcabc"))
	f.Add([]byte("007"))
	f.Fuzz(func(t *testing.T, wire []byte) {
		if number, form, intact := new(Reader).Read(wire); intact && !bytes.Equal(form.Append(nil, number), wire) {
			t.Errorf("%q passes for %d", wire, number)
		}
	})
}

// A letter of filler holds 6 bits, so an entropy coder saves a quarter of what does not repeat.
func TestValuesCompressAsAsked(t *testing.T) {
	for _, repeated := range []int{0, 50, 90} {
		shape := Shape{MinSize: 100, MaxSize: 4000, Filler: Filler{Repeated: repeated}}
		var all []byte
		for number := range int64(500) {
			all = shape.Form(number).Append(all, number)
		}
		var packed bytes.Buffer
		w, _ := flate.NewWriter(&packed, flate.BestCompression)
		_, _ = w.Write(all)
		w.Close()
		got, want := float64(packed.Len())/float64(len(all)), 0.75*float64(100-repeated)/100
		if mean := len(all) / 500; math.Abs(got-want) > 0.04 || mean < 1900 || mean > 2200 {
			t.Errorf("with %d%% repeated, values of %d bytes on average shrink to %.2f; want %.2f", repeated, mean, got, want)
		}
	}
}
