package options

import "testing"

func TestHowAValueWasRead(t *testing.T) {
	for _, c := range []struct {
		written, inForce string
		want             reading
	}{
		{"4k", "4096", readAsWritten}, {"64MB", "67108864", readAsWritten}, {"0.1", "0.100000", readAsWritten},
		{"-1", "18446744073709551615", readAsWritten}, {"1", "true", readAsWritten}, {"put", "PutOperator", readAsWritten},
		{"1.5G", "1", readWrongly}, {"1e6", "1", readWrongly}, {"1e6", "65536", readWrongly}, {"1T", "1", readWrongly},
		{"100ms", "104857600", readWrongly}, {"0x10", "0", readWrongly}, {"1 000", "1", readWrongly},
		{"2", "0", adjusted}, {"1k", "65536", adjusted}, {"true", "false", adjusted}, {"kZSTD", "kNoCompression", adjusted},
		{"3", "", notRecorded}, {"0", "", readAsWritten},
	} {
		if got := (comparison{name: "x", written: c.written, inForce: c.inForce}).reading(); got != c.want {
			t.Errorf("%q that became %q: got %d; want %d", c.written, c.inForce, got, c.want)
		}
	}
}
