package cluster

import (
	"math"
	"testing"
)

func TestParamValues(t *testing.T) {
	for _, c := range []struct {
		kind ParamType
		text string
		want float64 // negative for an error
	}{
		{Rate, "50/s", 50}, {Rate, "30/M", 0.5}, {Rate, "1/5s", 0.2}, {Rate, "7", 7},
		{Rate, "1/0s", -1}, {Rate, "NaN/s", -1}, {Rate, "-1/s", -1}, {Rate, "5/fortnight", -1},
		{Size, "1KB", 1000}, {Size, "4kib", 4096}, {Size, "100", 100}, {Size, "big", -1},
		{Duration, "190MS", 190e6}, {Duration, "5", -1}, {Duration, "-1s", -1},
		{Count, "010", 10}, {Count, "1.5", -1}, {Bool, "TRUE", 1}, {Bool, "maybe", -1},
	} {
		v, err := Param{Name: "p", Type: c.kind}.Parse(c.text)
		if got := (Params{v}).Float("p", -1); (err != nil) != (c.want < 0) || err == nil && got != c.want {
			t.Errorf("%q gave %v, %v; want %v", c.text, got, err, c.want)
		}
	}
}

func FuzzParam(f *testing.F) {
	f.Add(uint8(Rate), "1/5s")
	f.Add(uint8(Size), "1.5KiB")
	f.Fuzz(func(t *testing.T, kind uint8, text string) {
		v, err := Param{Name: "p", Type: ParamType(kind) % Nodes, Max: 1e6}.Parse(text)
		if n := (Params{v}).Float("p", 0); err == nil && (n < 0 || n > 1e6 || math.IsNaN(n)) {
			t.Errorf("%q was accepted as %v", text, n)
		}
	})
}

func TestRangesAndMax(t *testing.T) {
	size, rate := Param{Name: "size", Type: SizeRange, Max: 1e6}, Param{Name: "rate", Type: RateOrMax, Max: 100}
	for text, want := range map[string][2]int{"100..4KB": {100, 4000}, "1.5kb..2KiB": {1500, 2048}, "7": {7, 7}} {
		v, err := size.Parse(text)
		if from, to := (Params{v}).Range("size"); err != nil || [2]int{from, to} != want {
			t.Errorf("%s is %d to %d, %v", text, from, to, err)
		}
	}
	for _, text := range []string{"4KB..100", "..5", "5..", "1..2MB", "1..2..3"} {
		if _, err := size.Parse(text); err == nil {
			t.Errorf("%s is accepted", text)
		}
	}
	if v, err := rate.Parse("MAX"); err != nil || (Params{v}).Float("rate", 0) < 1e300 {
		t.Errorf("max is %v, %v", v, err)
	}
	if _, err := rate.Parse("inf/s"); err == nil {
		t.Error("inf/s is accepted")
	}
}

func TestALookupOfAnUndeclaredNamePanics(t *testing.T) {
	forUpdate, vocabulary := Param{Name: "for-update", Type: Bool}, Vocabulary{}
	vocabulary.Declare(forUpdate, Param{Name: "sync", Type: Bool})
	value, err := vocabulary.Parse(forUpdate, "true")
	params := Params{value}
	if err != nil || !params.Bool("for-update", false) || !params.Bool("sync", true) {
		t.Fatalf("declared names give %v, %v", params, err)
	}
	defer func() {
		if recover() == nil {
			t.Error("a misspelt name gave the fallback")
		}
	}()
	params.Bool("for-updat", false)
}
