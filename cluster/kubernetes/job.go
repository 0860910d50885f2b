package kubernetes

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	goruntime "runtime"
	"strings"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stalemate-dev/stalemate/cluster/internal/kube"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

const (
	// patience is how long a run outlives its client.
	patience  = 60 * time.Second
	heartbeat = 10 * time.Second
	// removalTimeout is how long the end of a run waits for its pods to go.
	removalTimeout = 30 * time.Second
)

// machineLabels picks the machines that can run this binary.
func machineLabels() map[string]string {
	return map[string]string{corev1.LabelOSStable: "linux", corev1.LabelArchStable: goruntime.GOARCH}
}

func newRunID() string { return strings.ToLower(rand.Text()[:10]) }

// newJob has a pod for each worker. One that is lost is not replaced, and the others go on.
func (*runtime) newJob(run string, workers int32, pod corev1.PodSpec) *batchv1.Job {
	pod.TopologySpreadConstraints = spreadOver(batchv1.JobNameLabel, "stalemate-"+run)
	return &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: "stalemate-" + run, Labels: labelsOf(run)},
		Spec: batchv1.JobSpec{
			CompletionMode: new(batchv1.IndexedCompletion), Completions: new(max(1, workers)), Parallelism: &workers, BackoffLimitPerIndex: new(int32),
			ActiveDeadlineSeconds: new(int64(patience.Seconds())), TTLSecondsAfterFinished: new(int32),
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labelsOf(run), Annotations: annotations()}, Spec: pod},
		},
	}
}

// abandoned reports whether a job's client has been silent for half of patience. now is by the API server's clock.
func abandoned(job *batchv1.Job, now time.Time) bool {
	seconds := job.Spec.ActiveDeadlineSeconds
	return seconds != nil && now.After(job.CreationTimestamp.Add(time.Duration(*seconds)*time.Second-patience/2))
}

// liveJob is a job whose deadline is kept ahead.
type liveJob struct {
	client  *kube.Client
	job     *batchv1.Job
	stop    context.CancelFunc
	beating sync.WaitGroup
}

func startJob(ctx context.Context, c *kube.Client, job *batchv1.Job) (*liveJob, error) {
	// If Ctrl-C abandoned the call, the job might be made after the clean-up.
	ctx, began := context.WithoutCancel(ctx), time.Now()
	job, err := kube.Create(ctx, c, kube.Jobs, job)
	if err != nil {
		return nil, err
	}
	l := &liveJob{client: c, job: job}
	ctx, l.stop = context.WithCancel(ctx)
	l.beating.Go(func() {
		for pace.Sleep(ctx, heartbeat) == nil {
			deadline := int64((time.Since(began) + patience).Seconds())
			_ = c.Patch(ctx, kube.Jobs, job.Name, fmt.Sprintf(`{"spec": {"activeDeadlineSeconds": %d}}`, deadline)) // the next may succeed
		}
	})
	return l, nil
}

func (l *liveJob) owner() metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: "batch/v1", Kind: "Job", Name: l.job.Name, UID: l.job.UID}
}

// owned describes an object that has the job's name, and goes with the job.
func (l *liveJob) owned() metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: l.job.Name, Labels: l.job.Labels, OwnerReferences: []metav1.OwnerReference{l.owner()}}
}

func (l *liveJob) selector() string { return runLabel + "=" + l.job.Labels[runLabel] }

// remove deletes the job with all that it owns, and waits for its pods to go.
func (l *liveJob) remove(ctx context.Context) error {
	l.stop()
	l.beating.Wait()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removalTimeout)
	defer cancel()
	err := l.client.Delete(ctx, kube.Jobs, l.job.Name)
	for err == nil {
		var pods []*corev1.Pod
		if pods, err = kube.List[*corev1.Pod](ctx, l.client, kube.Pods, l.selector()); len(pods) == 0 {
			break
		}
		err = pace.Sleep(ctx, 200*time.Millisecond)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("job %s is not gone yet, but Kubernetes will remove it", l.job.Name), err)
	}
	return nil
}
