package library

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster/internal/child"
	"github.com/stalemate-dev/stalemate/cluster/internal/reexec"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
)

const (
	probeProgram reexec.Program = "__rocksdb-probe"
	probeTimeout                = 30 * time.Second
)

func init() { probeProgram.Serve(probe) }

// question is what a probe asks of a library.
type question struct {
	// Options are each tried alone.
	Options []string
	// Trial, if not nil, is run in a folder that exists.
	Trial *Trial
}

// Findings are what a library can and cannot do.
type Findings struct {
	Missing map[capi.Feature]string
	// Objections has one text for each option asked about, empty if it is fine.
	Objections []string
	Trial      TrialResult
}

// inChild loads a library and puts a question to it. That happens in a child
// process, since a bad library may crash, and two releases cannot share one.
func (l Library) inChild(ctx context.Context, q question) (found Findings, err error) {
	program, err := probeProgram.Command(l.Path)
	if err != nil {
		return found, err
	}
	input, err := json.Marshal(q)
	if err != nil {
		return found, err
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var answer, complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, program.Path, program.Args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = slices.Concat(os.Environ(), program.Env, l.env), bytes.NewReader(input), &answer, &complaint
	if err := child.Run(cmd); err != nil {
		why, _, _ := strings.Cut(complaint.String(), "\n")
		return found, fmt.Errorf("%s (%w)", why, err)
	}
	err = json.Unmarshal(answer.Bytes(), &found)
	return found, err
}

func probe(args []string) error {
	if len(args) != 1 {
		return errors.New("a probe takes a library")
	}
	var q question
	if err := json.NewDecoder(os.Stdin).Decode(&q); err != nil {
		return err
	}
	library, err := capi.Load(args[0])
	if err != nil {
		return err
	}
	found := Findings{Missing: library.Missing, Objections: make([]string, len(q.Options))}
	for i, option := range q.Options {
		if err := library.Check(option); err != nil {
			found.Objections[i] = err.Error()
		}
	}
	if q.Trial != nil {
		if found.Trial, err = q.Trial.run(library); err != nil {
			return err
		}
	}
	return json.NewEncoder(os.Stdout).Encode(found)
}
