package reports

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

const (
	liveInterval  = 100 * time.Millisecond
	plainInterval = 5 * time.Second
	eraseLine     = "\r\x1b[K"
)

// Interactive reports whether f is a terminal that takes escape codes.
func Interactive(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

// Progress shows what is going on: on a terminal as one line that is rewritten,
// and elsewhere as a plain line every few seconds. It is safe for concurrent use.
type Progress struct {
	out     *os.File
	live    bool
	stop    chan struct{}
	drawing sync.WaitGroup

	mu     sync.Mutex
	status string
	since  time.Time
	drawn  bool
}

// NewProgress starts showing progress on out, until Close.
func NewProgress(out *os.File) *Progress {
	p := &Progress{out: out, live: Interactive(out), stop: make(chan struct{})}
	interval := plainInterval
	if p.live {
		interval = liveInterval
	}
	p.drawing.Go(func() {
		tick := time.NewTicker(interval)
		defer tick.Stop()
		for {
			select {
			case <-tick.C:
				p.draw()
			case <-p.stop:
				return
			}
		}
	})
	return p
}

// Note prints a line that stays.
func (p *Progress) Note(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	fmt.Fprintln(p.out, show.Printable(text))
}

// Status says what is being waited for.
func (p *Progress) Status(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.status == "" {
		p.since = time.Now()
	}
	p.status = show.Printable(text)
}

// Clear drops the status, so that other output can follow.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status = ""
	p.erase()
}

// Close clears the status for good.
func (p *Progress) Close() {
	close(p.stop)
	p.drawing.Wait()
	p.Clear()
}

func (p *Progress) erase() {
	if p.drawn {
		fmt.Fprint(p.out, eraseLine)
		p.drawn = false
	}
}

func (p *Progress) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.status == "" {
		return
	}
	line := fmt.Sprintf("[%s] %s", time.Since(p.since).Truncate(time.Second), p.status)
	if !p.live {
		fmt.Fprintln(p.out, line)
		return
	}
	width, _, err := term.GetSize(int(p.out.Fd()))
	if err != nil || width < 2 {
		width = 80
	}
	fmt.Fprintf(p.out, "%s%.*s", eraseLine, width-1, line) // a line that wrapped could not be erased
	p.drawn = true
}
