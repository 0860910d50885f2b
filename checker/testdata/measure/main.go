// Command measure does one job on a history file, and prints what it cost. The
// benchmarks run it, so that peak memory is that of one job and nothing else.
//
//	measure check FILE    read the file and check staleness=12s
//	measure isolation FILE    the same, with isolation=strict-serializable
//	measure decode FILE   decode each line with encoding/json, and keep nothing
//	measure record FILE   record a million operations in FILE.new
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
)

func main() {
	var cost struct {
		Time    time.Duration
		PeakRSS int64
		Verdict checker.Verdict
	}
	start := time.Now()
	if job, path := os.Args[1], os.Args[2]; job == "decode" {
		decode(path)
	} else if job == "record" {
		record(path + ".new")
	} else {
		check := map[string]string{"check": "staleness=12s", "isolation": "isolation=strict-serializable"}[job]
		options := checker.Options{Checks: must(checker.ParseChecks([]string{check}))}
		cost.Verdict = checker.Check(context.Background(), must(history.ReadFile(path)), options).Verdict
	}
	cost.Time = time.Since(start)
	peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(must(os.ReadFile("/proc/self/status")))
	cost.PeakRSS = must(strconv.ParseInt(string(peak[1]), 10, 64)) << 10
	must(os.Stdout.Write(must(json.Marshal(cost))))
}

func record(path string) {
	recorder := must(history.NewRecorder(must(os.Create(path)), history.Header{}))
	for i := range 1_000_000 {
		op := history.Op{Node: "primary", Kind: history.Get, Key: "key-" + strconv.Itoa(i%1000), Value: new(strconv.Itoa(i))}
		recorder.Begin(&op)
		op.Outcome = history.OK
		recorder.End(&op)
	}
	must(0, recorder.Close())
}

func decode(path string) {
	var op struct {
		ID      int64   `json:"id"`
		Client  int     `json:"client"`
		Node    string  `json:"node"`
		Op      string  `json:"op"`
		Key     string  `json:"key"`
		Value   *string `json:"value"`
		Call    int64   `json:"call"`
		Return  int64   `json:"return"`
		Outcome string  `json:"outcome"`
	}
	in := json.NewDecoder(bufio.NewReaderSize(must(os.Open(path)), 256<<10))
	for {
		if err := in.Decode(&op); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
