package reports

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports/internal/diagram"
)

// startBrowser takes the first browser that starts: $CHROMIUM, or one on the PATH.
// One may be installed and not start, as chromium does not for a user other than
// root on Ubuntu 24.04, which denies it the namespaces for its sandbox.
func startBrowser(t *testing.T) context.Context {
	failures := errors.New("no Chromium starts; install one, or set CHROMIUM")
	for _, name := range []string{os.Getenv("CHROMIUM"), "chromium", "google-chrome", "chromium-browser"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		browser, err := tryBrowser(t, path)
		if err == nil {
			return browser
		}
		failures = errors.Join(failures, fmt.Errorf("%s: %w", path, err))
	}
	testenv.Need(t, failures)
	return nil
}

func tryBrowser(t *testing.T, path string) (context.Context, error) {
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.WSURLReadTimeout(2 * time.Minute), chromedp.Flag("no-sandbox", os.Geteuid() == 0)}
	for flag := range strings.FieldsSeq("headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync disable-dev-shm-usage") {
		options = append(options, chromedp.Flag(flag, true))
	}
	// This keeps porcupine's frame in the page's process, where its errors are heard.
	options = append(options, chromedp.Flag("disable-features", "IsolateSandboxedIframes"))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, closeBrowser := chromedp.NewContext(ctx)
	t.Cleanup(closeBrowser)
	return ctx, chromedp.Do(ctx)
}

// tab is an open page. Its test fails on any script error, and any request for another file.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(browser context.Context, t *testing.T, write func(io.Writer) error) tab {
	file := filepath.Join(t.TempDir(), "page.html")
	if err := os.WriteFile(file, []byte(written(t, write)), 0o666); err != nil {
		t.Fatal(err)
	}
	var problems sync.Map
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithListener(func(event any) {
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			problems.Store("script error: "+e.ExceptionDetails.Text, true)
		case *log.EventEntryAdded:
			problems.Store("logged: "+e.Entry.Text, true)
		case *network.EventRequestWillBeSent:
			if url := e.Request.URL; !strings.HasSuffix(url, "/page.html") && !strings.HasPrefix(url, "data:") {
				problems.Store("request for "+url, true)
			}
		}
	}))
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	t.Cleanup(func() {
		cancel()
		closeTab()
		for problem := range problems.Range {
			t.Error(problem)
		}
	})
	b := tab{t, ctx}
	b.do(chromedp.EmulateViewport(1200, 900), chromedp.Navigate("file://"+file))
	return b
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.t.Fatal(err)
	}
}

func evaluate[T any](b tab, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	if err != nil {
		b.t.Fatalf("%s: %v", script, err)
	}
	return value
}

// has checks the text of the elements that a selector matches.
func (b tab) has(selector string, texts ...string) {
	b.t.Helper()
	all := evaluate[string](b, "[...document.querySelectorAll(`"+selector+"`)].map(e => e.textContent).join('\\n')")
	for _, text := range texts {
		if !strings.Contains(all, text) {
			b.t.Errorf("%s lacks %q; it has %.400q", selector, text, all)
		}
	}
}

func (b tab) holds(condition string) {
	b.t.Helper()
	if !evaluate[bool](b, "!!("+condition+")") {
		b.t.Errorf("not so: %s", condition)
	}
}

// hover points at the middle of an element, as a mouse does.
func (b tab) hover(selector string) {
	b.t.Helper()
	at := evaluate[[]float64](b, "{const e = document.querySelector(`"+selector+"`); e.scrollIntoView({block: 'center'});"+
		"const r = e.getBoundingClientRect(); [r.x + r.width / 2, r.y + r.height / 2]}")
	b.do(chromedp.MouseEvent("mouseMoved", at[0], at[1]))
}

// fitsAndDarkens checks what every page must do.
func (b tab) fitsAndDarkens() {
	b.t.Helper()
	b.holds("!document.querySelector('img, [onerror], a[href^=javascript]')")
	b.do(chromedp.EmulateViewport(360, 700))
	b.holds("document.documentElement.scrollWidth <= 360")
	for scheme, want := range map[string]string{"light": "> 200", "dark": "< 50"} {
		media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media); err != nil {
			b.t.Fatal(err)
		}
		b.holds(`getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] ` + want)
	}
}

func TestPagesInABrowser(t *testing.T) {
	browser := startBrowser(t)

	t.Run("short run", func(t *testing.T) {
		b := openTab(browser, t, shortRun(t, hostile).WriteHTML)
		b.has("header", "violated", "replica served a stale value of key", "demo 1.2.3", "stalemate run demo/case --seed 7", hostile)
		b.has("#finding-0 .node", "primary", "replica")
		b.has("#finding-0 .noted", "expected", "</script>")
		b.has("#finding-0 .log .during", hostile)
		b.has("#faults td", hostile)
		b.has("#latencies tr", "250.0 µs")
		b.has("#timeline figcaption b", "Staleness", "Latency", "Operations", "CPU", "Memory")
		b.holds("document.querySelector('iframe.porcupine') && document.querySelector('#percentiles path')")
		b.hover("#staleness .columns rect:nth-child(2)")
		b.has("#tip", "replica: 5 ms")
		b.fitsAndDarkens()
	})

	t.Run("porcupine", func(t *testing.T) {
		p := shortRun(t, hostile)
		d, _ := diagram.Draw(p.History, p.Run.Findings[0], nil)
		b := openTab(browser, t, func(w io.Writer) error { _, err := io.WriteString(w, d.HTML); return err })
		b.has(".history-text", "primary: put", "replica: get")
		b.holds("document.querySelector('.linearization-invalid') && document.querySelector('.history-rect').getBBox().width > 200")
		b.hover(".target-rect")
		b.has(".tooltip", "New state", hostile)
		b.holds("!document.querySelector('img')")
	})

	t.Run("long run", func(t *testing.T) {
		p := longRun(t, 24_000)
		b := openTab(browser, t, p.WriteHTML)
		for _, l := range p.Run.Latency {
			b.has("#latencies table", l.Op+l.Node+count(l.Count), span(l.P50NS)+span(l.P90NS)+span(l.P99NS))
		}
		b.has("#timeline figcaption", "the bound, 1.0 ms", "Latency of get", "Throughput", "refused", "CPU", "Memory")
		b.has(".strip", "warm-up", "pause")
		b.has("#faults", "process state T", "During")
		b.holds("document.querySelectorAll('#throughput rect.fault').length == 60")
		b.hover("#latency-0 .columns rect:nth-child(30)")
		b.has("#tip", "p99 node-1: ", "p50 node-1: ")
		b.fitsAndDarkens()
	})

	t.Run("variants", func(t *testing.T) {
		b := openTab(browser, t, catchUps(hostile).WriteHTML)
		b.has("h1", "every=10ms wins on staleness. No winner on size or p99. Caveats: never flushed.")
		b.has(".sides", "every=50ms reference", "-80% better", "no difference shown", "never flushed")
		b.has(".versus .setup", "a machine", hostile)
		b.has(".curves figcaption", "worst staleness against every", "p99 of get on primary")
		b.hover(".curves .columns rect:last-child")
		b.has("#tip", "200ms", "staleness: 200 ms")
		b.fitsAndDarkens()
	})

	t.Run("index", func(t *testing.T) {
		b := openTab(browser, t, mixedIndex(t, hostile).WriteHTML)
		b.has("h1", "3 of 7 runs need attention.")
		b.has("#matrix thead", "demo1.2.31.10.0")
		b.has("#matrix td", "violated", "known bug", "held", "skipped", "inconclusive")
		b.has("#attention", hostile)
		b.has("#regressions", "p50 of get on replica", "300 µs")
		b.has(".sides", "1.2.3 reference1.10.0", "100 µs", "3 ms", "+200% too few runs to tell")
		b.hover("#trend-0 .columns rect:last-child")
		b.has("#tip", "Jan 11", "p99 1.10.0: 3 ms")
		b.fitsAndDarkens()
	})
}
