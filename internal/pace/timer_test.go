package pace

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"
)

func TestTimerNeverWakesEarly(t *testing.T) {
	timer := NewTimer()
	defer timer.Close()
	for d := time.Duration(0); d < 2*time.Millisecond; d += 100 * time.Microsecond {
		began := time.Now()
		if err := timer.Sleep(t.Context(), d); err != nil || time.Since(began) < d {
			t.Fatalf("a sleep of %s ended after %s with %v", d, time.Since(began), err)
		}
	}
}

func TestTimerEndsWithItsContext(t *testing.T) {
	timer := NewTimer()
	defer timer.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := timer.Sleep(ctx, time.Hour); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}

func BenchmarkOversleep(b *testing.B) {
	timer := NewTimer()
	defer timer.Close()
	measure := func(sleep func(context.Context, time.Duration) error) func(*testing.B) {
		return func(b *testing.B) {
			var late []time.Duration
			for b.Loop() {
				d, began := time.Duration(200+len(late)%10*130)*time.Microsecond, time.Now()
				_ = sleep(b.Context(), d)
				late = append(late, time.Since(began)-d)
			}
			slices.Sort(late)
			b.ReportMetric(float64(late[len(late)/2])/1e3, "p50-µs")
			b.ReportMetric(float64(late[len(late)*99/100])/1e3, "p99-µs")
			b.ReportMetric(0, "ns/op")
		}
	}
	b.Run("go", measure(Sleep))
	b.Run("timerfd", measure(timer.Sleep))
}
