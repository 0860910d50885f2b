package wire

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"
)

type sample struct {
	Flag  bool
	Time  int64
	Text  string
	Names []string
	Parts []sample
}

func (s *sample) Wire(c *Codec) {
	c.Fields(&s.Flag, &s.Time, &s.Text, &s.Names)
	List(c, &s.Parts, (*sample).Wire)
}

func FuzzWhatDecodesSurvivesAnotherTrip(f *testing.F) {
	f.Add(Append(nil, &sample{true, -5, "\xff\x00", []string{"", "a"}, []sample{{Text: "inner"}}}))
	f.Add([]byte{0, 0, 0xfe, 0xff, 0x7f})
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second sample
		if Decode(data, &first) != nil {
			return
		}
		encoded := Append(nil, &first)
		if err := Decode(encoded, &second); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v became %+v, %v", first, second, err)
		}
		if Decode(encoded[:len(encoded)-1], new(sample)) == nil {
			t.Error("a message that was cut short was accepted")
		}
	})
}

func TestACallThatWasGivenUpIsOverOnlyWhenItEnds(t *testing.T) {
	for _, answered := range []bool{true, false} {
		near, far := net.Pipe()
		release, over := make(chan struct{}), make(chan struct{})
		go Serve(far, func(request []byte) Message {
			var s sample
			if Decode(request, &s) == nil && s.Flag {
				<-release
			}
			return &s
		})
		client := NewClient(near)
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if err := client.Call(cancelled, &sample{Flag: true}, new(sample), func() { close(over) }); !errors.Is(err, context.Canceled) {
			t.Fatalf("the held call gave %v", err)
		}
		var echo sample
		if err := client.Call(t.Context(), &sample{Text: "later"}, &echo, func() {}); err != nil || echo.Text != "later" {
			t.Fatalf("a call behind the held one gave %+v, %v", echo, err)
		}
		select {
		case <-over:
			t.Fatal("the held call is over already")
		default:
		}
		if answered {
			close(release)
			<-over
			far.Close()
		} else {
			far.Close()
			<-over
			close(release)
		}
		if client.Call(t.Context(), new(sample), new(sample), func() {}) == nil {
			t.Error("a call on a closed connection succeeded")
		}
	}
}

func TestADirectCallThatWasGivenUpKeepsTheConnectionUntilItEnds(t *testing.T) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: filepath.Join(t.TempDir(), "s")})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	near, err := net.Dial("unix", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	direct := NewDirect(near)
	defer direct.Close()

	// Nobody reads yet, as with a paused node, so the call is given up in the middle of its request.
	large, over := &sample{Text: strings.Repeat("x", 4<<20)}, make(chan struct{})
	short, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if made, err := direct.TryCall(short, large, new(sample), func() { close(over) }); !made || !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("the call that got no answer gave %t, %v", made, err)
	}
	if made, _ := direct.TryCall(t.Context(), new(sample), new(sample), func() {}); made {
		t.Fatal("a second call was made beside the first")
	}

	far, err := listener.AcceptUnix()
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = ServeDirect(far, func(request []byte) Message {
			var s sample
			_ = Decode(request, &s)
			return &s
		})
	}()
	<-over
	var echo sample
	for made := false; !made; runtime.Gosched() {
		made, err = direct.TryCall(t.Context(), &sample{Text: "later"}, &echo, func() {})
	}
	if err != nil || echo.Text != "later" {
		t.Errorf("the next call gave %.20q, %v", echo.Text, err)
	}
}
