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
	"testing/fstest"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports/internal/diagram"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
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
	return openTabIn(browser, t, t.TempDir(), write)
}

func openTabIn(browser context.Context, t *testing.T, dir string, write func(io.Writer) error) tab {
	file := filepath.Join(dir, "page.html")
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

// clipped lists the texts that reach past the window, or past a box that would hide them.
const clipped = `[...document.querySelectorAll("main :is(h1, h2, li, p, dd, th, td, .badge, .op, nav a)")].filter((e) => {
	const own = e.getBoundingClientRect();
	let right = document.documentElement.clientWidth;
	for (let box = e; box; box = box.parentElement) {
		if (getComputedStyle(box).overflowX != "visible") right = Math.min(right, box.getBoundingClientRect().right);
	}
	return own.width > 0 && (own.left < 0 || own.left + Math.max(own.width, e.scrollWidth - 8) > right + 1);
}).map((e) => e.textContent)`

func (b tab) clipsNothing() {
	b.t.Helper()
	b.holds(`document.querySelectorAll("details").forEach((d) => (d.open = true)) ?? true`)
	for _, width := range []int64{390, 1280} {
		b.do(chromedp.EmulateViewport(width, 800))
		b.holds(`dispatchEvent(new Event("resize"))`) // the browser's own comes only with its next frame
		if texts := evaluate[[]string](b, clipped); len(texts) > 0 {
			b.t.Errorf("at %d px, %d texts are cut off, such as %.200q", width, len(texts), texts[0])
		}
	}
}

// linksResolve checks each link to a file, or to a place on the page, and returns how many there are.
func (b tab) linksResolve() int {
	b.t.Helper()
	b.holds(`[...document.querySelectorAll("a[href^='#']:not([href='#ZgotmplZ'])")].every((a) => document.getElementById(decodeURIComponent(a.hash.slice(1))))`)
	files := evaluate[[]string](b, `[...document.links].filter((a) => a.protocol == "file:").map((a) => decodeURIComponent(a.pathname))`)
	for _, file := range files {
		if _, err := os.Stat(file); err != nil {
			b.t.Errorf("a link leads nowhere: %v", err)
		}
	}
	return len(files)
}

// fitsAndDarkens checks what every page must do.
func (b tab) fitsAndDarkens() {
	b.t.Helper()
	b.holds("!document.querySelector('img, [onerror], a[href^=javascript]')")
	b.linksResolve()
	b.clipsNothing()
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
			b.has("#latencies table", l.Op+l.Node+show.Count(l.Count), show.Span(l.P50NS)+show.Span(l.P90NS)+show.Span(l.P99NS))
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

	t.Run("upgrade", func(t *testing.T) {
		dir, p := t.TempDir(), shortRun(t, "k")
		worse := stepRun(compare.Worse, "secondary", Upgrade{})
		worse.Dir, worse.Against = filepath.Join(dir, "a #1?"), &Run{Result: checker.Result{Release: "1.0", Dir: filepath.Join(dir, "a #1?", "against")}}
		files := fstest.MapFS{IndexFile: {}, "a #1?/" + PageFile: {}, "a #1?/against/" + PageFile: {}, "a #1?/logs/replica.log": {Data: []byte("text")}}
		if err := os.CopyFS(dir, files); err != nil {
			t.Fatal(err)
		}
		b := openTabIn(browser, t, dir, Index{Dir: dir, Runs: []Run{worse, asked(compare.Worse, Upgrade{Otherwise: hostile})}}.WriteHTML)
		b.has("header", "Is the step from db 1.0 to 2.0 safe? Yes, if:", hostile, "you do not use secondaries")
		b.has(".decision", "Its own sentence.", "in 3 of 3 runs against 0 of 3", "the other side's run")
		b.fitsAndDarkens()

		p.Run.Dir, p.Run.Against, p.Run.Change, p.Run.Differences = worse.Dir, worse.Against, worse.Change, worse.Differences
		p.Dir, p.Index = dir, filepath.Join(dir, IndexFile)
		b = openTabIn(browser, t, dir, p.WriteHTML)
		b.has("header", "Worse than on 1.0", "in 3 of 3 runs here and 0 of 3 there", "All runs", "The other side's run", "replica.log")
		if links := b.linksResolve(); links < 4 {
			t.Errorf("it has %d links", links)
		}
	})

	t.Run("sweep", func(t *testing.T) {
		dir, shown := t.TempDir(), Case{Settings: []string{hostile}, Steps: []string{"- put primary k"}, Finding: shortRun(t, hostile).Run.Findings[0], Reproduced: 3, Tries: 3}
		shown.File = filepath.Join(dir, "page.html")
		x := Exploration{Dir: dir, Against: "1.0", Exit: ExitViolated, Sweep: &Sweep{Steps: []string{hostile}}, Groups: []Group{
			{Name: "old", Change: compare.Same, Case: shown}, {Name: "fresh", Key: "f", Change: compare.Worse, Shape: []string{strings.Repeat("option", 30)}, Case: shown},
		}}
		for i := range 12 {
			x.Sweep.Map = append(x.Sweep.Map, Point{Step: 1, Node: "primary", File: fmt.Sprint("a-long-name-", i), Outcome: PointViolated, Group: "f"})
		}
		b := openTabIn(browser, t, dir, x.HTML)
		b.has("header", "is worse than 1.0, in 1 way:", "stale read on replica")
		b.has("#groups tbody tr:first-child", "worse", "3 of 3")
		b.has("#fresh", hostile, "it holds on 1.0", "stalemate run", "--against 1.0")
		b.holds(`document.querySelectorAll(".point[href='#fresh']").length == 12`)
		b.fitsAndDarkens()
	})

	t.Run("index", func(t *testing.T) {
		b := openTab(browser, t, mixedIndex(t, hostile).WriteHTML)
		b.has("h1", "Slower than the baseline", "3 of 7 runs need attention.")
		b.has("#matrix thead", "demo1.2.31.10.0")
		b.has("#matrix td", "violated", "known bug", "held", "skipped", "inconclusive")
		b.has("#attention", hostile)
		b.has("#regressions", "p50 of get on replica", "300 µs")
		b.has(".sides", "1.2.3 reference1.10.0", "100 µs", "3 ms", "?")
		b.has("#nights", "5 nights, from Jan 2", "red when it last ran, on Jan 2")
		b.hover("#trend-0 .columns rect:last-child")
		b.has("#tip", "Jan 11", "p99 1.10.0: 3 ms")
		b.fitsAndDarkens()
	})
}
