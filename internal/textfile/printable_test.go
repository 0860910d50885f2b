package textfile

import "testing"

func TestPrintable(t *testing.T) {
	const text = "é \"a\"\x1b[2J\xff\nb"
	if got, want := PrintableLine(text), `é "a"\x1b[2J\xff\nb`; got != want {
		t.Errorf("PrintableLine gave %q, want %q", got, want)
	}
	if got, want := Printable(text), `é "a"\x1b[2J\xff`+"\nb"; got != want {
		t.Errorf("Printable gave %q, want %q", got, want)
	}
}
