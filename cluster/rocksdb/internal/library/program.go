package library

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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
	// answersDescriptor is where a probe answers, since a library may print.
	answersDescriptor = 3
	probeIdle         = 2 * time.Second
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

// prober is a child process that has loaded a library, and answers one question after another. It
// is a child since a bad library may crash, and two releases cannot share a process.
type prober struct {
	cmd       *exec.Cmd
	questions *json.Encoder
	answers   *json.Decoder
	out       *os.File
	complaint bytes.Buffer
	ended     <-chan error
	// idle ends the process once nothing has been asked for a while.
	idle *time.Timer
}

func startProber(l Library) (*prober, error) {
	program, err := probeProgram.Command(l.Path)
	if err != nil {
		return nil, err
	}
	p := &prober{cmd: exec.Command(program.Path, program.Args...)}
	p.cmd.Env, p.cmd.Stderr = slices.Concat(os.Environ(), program.Env, l.env), &p.complaint
	in, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, theirs, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	defer theirs.Close()
	p.cmd.ExtraFiles = []*os.File{theirs}
	if p.ended, err = child.Start(p.cmd); err != nil {
		return nil, errors.Join(err, out.Close())
	}
	p.out = out
	p.questions, p.answers, p.idle = json.NewEncoder(in), json.NewDecoder(out), time.AfterFunc(probeIdle, p.kill)
	return p, nil
}

func (p *prober) kill() {
	_ = p.cmd.Process.Kill() // it fails only if the process has ended
	p.out.Close()
}

// ask leaves the process ended if it fails.
func (p *prober) ask(ctx context.Context, q question) (found Findings, err error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	stopWatching := context.AfterFunc(ctx, p.kill)
	if err = p.questions.Encode(q); err == nil {
		err = p.answers.Decode(&found)
	}
	if stopWatching() && err == nil {
		p.idle.Reset(probeIdle)
		return found, nil
	}
	// The end of the answers means that the process is ending by itself, and has a status to give.
	if !errors.Is(err, io.EOF) {
		p.kill()
	}
	defer time.AfterFunc(time.Second, p.kill).Stop()
	status := <-p.ended
	p.out.Close()
	why, _, _ := strings.Cut(p.complaint.String(), "\n")
	return found, fmt.Errorf("%s (%w)", why, cmp.Or(status, err))
}

func probe(args []string) error {
	if len(args) != 1 {
		return errors.New("a probe takes a library")
	}
	library, err := capi.Load(args[0])
	for questions, answers := json.NewDecoder(os.Stdin), json.NewEncoder(os.NewFile(answersDescriptor, "answers")); err == nil && questions.More(); {
		var q question
		var found Findings
		if err = questions.Decode(&q); err == nil {
			found, err = q.answer(library)
		}
		if err == nil {
			err = answers.Encode(found)
		}
	}
	return err
}

func (q question) answer(library *capi.Library) (found Findings, err error) {
	found = Findings{Missing: library.Missing, Objections: make([]string, len(q.Options))}
	for i, option := range q.Options {
		if err := library.Check(option); err != nil {
			found.Objections[i] = err.Error()
		}
	}
	if q.Trial != nil {
		found.Trial, err = q.Trial.run(library)
	}
	return found, err
}
