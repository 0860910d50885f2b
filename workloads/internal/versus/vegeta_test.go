// Package versus races the load generator against vegeta. It is a package of
// its own so that nothing else has to compile vegeta.
package versus

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workloads"
)

const (
	serverVariable = "STALEMATE_BENCHMARK_SERVER"
	rounds         = 3
	roundLength    = 2 * time.Second
	timeout        = 30 * time.Second
)

func TestMain(m *testing.M) {
	if os.Getenv(serverVariable) == "" {
		os.Exit(m.Run())
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	fmt.Printf("http://%s/\n", listener.Addr())
	go func() {
		panic(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "1") })))
	}()
	_, _ = io.Copy(io.Discard, os.Stdin) // until the benchmark has gone
}

// startServer uses another process, so that its CPU is not counted as the generator's.
func startServer(b *testing.B) (url string) {
	server := exec.Command(os.Args[0])
	server.Env = append(os.Environ(), serverVariable+"=1")
	in, _ := server.StdinPipe()
	out, _ := server.StdoutPipe()
	must(b, server.Start())
	b.Cleanup(func() { in.Close(); must(b, server.Wait()) })
	url, err := bufio.NewReader(out).ReadString('\n')
	must(b, err)
	return strings.TrimSpace(url)
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// generator sends as fast as it can for a round, recording each request in out.
type generator func(b *testing.B, url string, workers int, out *os.File) (answered int64)

// attack does what "vegeta attack -rate=0" does, but buffers its output, which helps it.
func attack(b *testing.B, url string, workers int, out *os.File) (answered int64) {
	attacker := vegeta.NewAttacker(vegeta.Workers(uint64(workers)), vegeta.MaxWorkers(uint64(workers)), vegeta.Timeout(timeout), vegeta.Proxy(nil))
	buffered := bufio.NewWriterSize(out, 256<<10)
	encoder := vegeta.NewEncoder(buffered)
	for result := range attacker.Attack(vegeta.NewStaticTargeter(vegeta.Target{Method: http.MethodGet, URL: url + "k0"}), vegeta.Rate{}, roundLength, "") {
		must(b, encoder.Encode(result))
		if result.Code == http.StatusOK {
			answered++
		}
	}
	must(b, buffered.Flush())
	return answered
}

// httpSystem is the client that a system with a REST API has.
type httpSystem struct {
	cluster.Cluster
	url      string
	client   *http.Transport
	answered atomic.Int64
}

func (s *httpSystem) Do(ctx context.Context, req cluster.Request) cluster.Reply {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, s.url+req.Key, nil)
	response, err := s.client.RoundTrip(request)
	if err != nil {
		return cluster.Reply{Outcome: history.Fail, Error: err.Error()}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return cluster.Reply{Outcome: history.Fail}
	}
	s.answered.Add(1)
	return cluster.Reply{Outcome: history.OK, Value: new(string(body))}
}

func register(b *testing.B, url string, workers int, out *os.File) int64 {
	offer := workloads.Offers([]cluster.Verb{{Name: "put", Operands: cluster.KeyValue}, {Name: "get", Operands: cluster.Key}})[0]
	var params cluster.Params
	for _, p := range offer.Params {
		if text, ok := map[string]string{"write-rate": "0", "read-rate": "1000000/s", "workers": strconv.Itoa(workers)}[p.Name]; ok {
			value, err := p.Parse(text)
			must(b, err)
			params = append(params, value)
		}
	}
	load, err := offer.Plan(params, []history.Node{{Name: "server"}})
	must(b, err)
	recorder, err := history.NewRecorder(out, history.Header{})
	must(b, err)
	system := &httpSystem{url: url, client: &http.Transport{MaxIdleConnsPerHost: workers}}
	defer system.client.CloseIdleConnections()
	stop := load.Start(b.Context(), &workloads.Client{Cluster: system, Recorder: recorder, Timeout: timeout}, 1)
	time.Sleep(roundLength)
	stop()
	must(b, recorder.Close())
	return system.answered.Load()
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkBesideVegeta gives the medians of rounds that the two take in turn.
func BenchmarkBesideVegeta(b *testing.B) {
	url := startServer(b)
	for _, workers := range []int{8, 32, 128} {
		b.Run(fmt.Sprintf("workers=%d", workers), func(b *testing.B) {
			figures := map[string][]float64{}
			for range rounds {
				for name, generate := range map[string]generator{"stalemate": register, "vegeta": attack} {
					out, err := os.Create(filepath.Join(b.TempDir(), name))
					must(b, err)
					runtime.GC() // so that neither starts with the other's heap
					began, used := time.Now(), cpuTime()
					answered := float64(generate(b, url, workers, out))
					figures[name+"-req/s"] = append(figures[name+"-req/s"], answered/time.Since(began).Seconds())
					figures[name+"-cpu-µs/req"] = append(figures[name+"-cpu-µs/req"], float64((cpuTime()-used).Microseconds())/answered)
					must(b, out.Close())
				}
			}
			for unit, values := range figures {
				slices.Sort(values)
				b.ReportMetric(values[rounds/2], unit)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
