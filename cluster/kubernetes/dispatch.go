package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/fetch"
	"github.com/stalemate-dev/stalemate/cluster/internal/kube"
	"github.com/stalemate-dev/stalemate/cluster/internal/libraries"
	"github.com/stalemate-dev/stalemate/cluster/kubernetes/internal/parcel"
	"github.com/stalemate-dev/stalemate/cluster/kubernetes/internal/worker"
)

// uploadsAtOnce lets the first workers start while the rest wait for the one uplink.
const uploadsAtOnce = 8

// imageLibrary matches the C and C++ runtimes, which must be the image's own.
var imageLibrary = regexp.MustCompile(`^(ld-linux.*|lib(c|m|dl|pthread|rt|util|resolv|stdc\+\+|gcc_s))\.so`)

// dispatch is one command on its way to the cluster.
type dispatch struct {
	*liveJob
	progress cluster.Progress
	// dir is the working folder, and program the path that this binary gets.
	dir, program string
	items        []parcel.Item
	// outs are the workers' folders, as absolute paths.
	outs    []string
	uploads *semaphore.Weighted
}

func (r *runtime) Dispatch(ctx context.Context, needs cluster.RequiredFiles, workers []cluster.Worker, progress cluster.Progress) ([]cluster.WorkerEnd, error) {
	c, err := r.connect()
	if err != nil {
		return nil, err
	}
	d := &dispatch{progress: progress, uploads: semaphore.NewWeighted(uploadsAtOnce)}
	volumes, err := d.pack(ctx, needs, workers)
	if err != nil {
		return nil, err
	}
	run := newRunID()
	job := r.newJob(run, int32(len(workers)), r.podSpec(volumes, false))
	pod := &job.Spec.Template.Spec
	if pod.ServiceAccountName, err = r.chooseAccount(ctx, c, job.Name); err != nil {
		return nil, err
	}
	pod.AutomountServiceAccountToken, pod.Containers[0].Env = new(true), append(pod.Containers[0].Env, workerEnvironment(c, run)...)
	if err := givePullSecrets(ctx, c, pod); err != nil {
		return nil, err
	}
	if d.liveJob, err = startJob(ctx, c, job); err != nil {
		return nil, err
	}
	defer func() {
		if err := d.remove(ctx); err != nil {
			progress.Note(err.Error())
		}
	}()
	if err := d.isolate(ctx); err != nil {
		return nil, err
	}
	if pod.ServiceAccountName != sharedAccount {
		if err := d.makeAccount(ctx); err != nil {
			return nil, err
		}
	}
	progress.Note(fmt.Sprintf("running as job %s in namespace %s", job.Name, c.Namespace))
	ends := make([]cluster.WorkerEnd, len(workers))
	var running sync.WaitGroup
	for i, w := range workers {
		running.Go(func() { ends[i].Status, ends[i].Lost = d.run(ctx, i, w) })
	}
	running.Wait()
	return ends, nil
}

// pack lists what to send, and returns the volumes that it takes.
func (d *dispatch) pack(ctx context.Context, needs cluster.RequiredFiles, workers []cluster.Worker) (volumes []string, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if d.dir, err = os.Getwd(); err != nil {
		return nil, err
	}
	d.program = filepath.Join(parcel.Tools, "bin", filepath.Base(self))
	d.items = append(parcel.InPlace(needs.Files...), parcel.Item{From: self, To: d.program})
	for _, w := range workers {
		out, _ := filepath.Abs(w.Out) // the working folder is known
		d.outs = append(d.outs, out)
	}
	written := append([]string{d.dir}, d.outs...)
	if i := slices.IndexFunc(written, func(dir string) bool { return parcel.Volume(dir) == "" }); i >= 0 {
		return nil, &cluster.InputError{Err: fmt.Errorf("a pod cannot write in %s; work in a folder of your own", written[i])}
	}
	shared, err := libraries.Of(ctx, needs.Binaries)
	shared = slices.DeleteFunc(shared, func(file string) bool { return imageLibrary.MatchString(filepath.Base(file)) })
	programs := slices.DeleteFunc(slices.Clone(needs.Binaries), func(file string) bool { return !slices.Contains(needs.Files, file) })
	for folder, files := range map[string][]string{"bin": programs, "lib": shared} {
		for _, file := range slices.Compact(slices.Sorted(slices.Values(files))) {
			sent := slices.ContainsFunc(d.items, func(i parcel.Item) bool { return strings.HasPrefix(file+"/", i.From+"/") })
			if !sent {
				d.items = append(d.items, parcel.Item{From: file, To: filepath.Join(parcel.Tools, folder, filepath.Base(file))})
			}
		}
	}
	cache, _ := fetch.Dir("")
	return parcel.Volumes(slices.Concat(needs.Files, written, []string{cache})...), err
}

// workerEnvironment has a worker find the required files where this machine does.
func workerEnvironment(c *kube.Client, run string) []corev1.EnvVar {
	cache, _ := fetch.Dir("")
	env := []corev1.EnvVar{
		{Name: runVariable, Value: run}, {Name: namespaceVariable, Value: c.Namespace}, {Name: serverVariable, Value: c.Config.Host},
		{Name: "STALEMATE_CACHE", Value: cache}, {Name: "HOME", Value: os.Getenv("HOME")},
	}
	if home := os.Getenv("JAVA_HOME"); home != "" {
		env = append(env, corev1.EnvVar{Name: "JAVA_HOME", Value: home})
	}
	for _, own := range [][2]string{{podVariable, "metadata.name"}, {podIDVariable, "metadata.uid"}, {podIPVariable, "status.podIP"}} {
		env = append(env, corev1.EnvVar{Name: own[0], ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: own[1]}}})
	}
	return env
}

// run sees one worker through.
func (d *dispatch) run(ctx context.Context, index int, w cluster.Worker) (status int, err error) {
	selector := fmt.Sprintf("%s,%s=%d", d.selector(), batchv1.JobCompletionIndexAnnotation, index)
	d.progress.Status("waiting for a pod")
	pod, err := d.client.AwaitPod(ctx, selector, d.progress.Status)
	if err != nil {
		return 0, err
	}
	if err = d.upload(ctx, pod); err == nil {
		d.progress.Status("")
		status, err = d.follow(ctx, pod, d.outs[index], w)
	}
	if err != nil {
		if now, unknown := kube.List[*corev1.Pod](context.WithoutCancel(ctx), d.client, kube.Pods, selector); unknown == nil {
			err = cmp.Or(kube.Loss(pod, now), killedForMemory(ctx, d.client, pod.Name), err)
		}
	}
	return status, err
}

func (d *dispatch) upload(ctx context.Context, pod *corev1.Pod) error {
	if err := d.uploads.Acquire(ctx, 1); err != nil {
		return context.Cause(ctx)
	}
	defer d.uploads.Release(1)
	d.progress.Status("sending files to pod " + pod.Name)
	return send(ctx, d.client, pod, parcel.Packer{Owner: nobody}, d.items)
}

// follow outlasts ctx, so that an interrupted worker still sends its results home.
func (d *dispatch) follow(ctx context.Context, pod *corev1.Pod, out string, w cluster.Worker) (status int, err error) {
	input, interrupt := io.Pipe()
	defer interrupt.Close()
	defer context.AfterFunc(ctx, func() { _, _ = interrupt.Write([]byte{0}) })()
	output, sink := io.Pipe()
	defer output.Close()
	streaming, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	path := filepath.Dir(d.program) + ":" + os.Getenv("PATH")
	go func() {
		command := slices.Concat([]string{d.program, string(worker.Program), d.dir, out, path}, w.Args)
		err := d.client.Stream(streaming, kube.Exec{Pod: pod.Name, Container: container, Command: command, Stdin: input, Stdout: sink})
		sink.CloseWithError(fmt.Errorf("pod %s: %w", pod.Name, cmp.Or(err, errors.New("the connection ended"))))
	}()
	return worker.Receive(output, w)
}
