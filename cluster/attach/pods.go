package attach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/stalemate-dev/stalemate/cluster/internal/kube"
)

var errNoPod = errors.New("no pod")

// pods reaches only those that match the file's selector. Its callers know a pod by its name in the file.
type pods struct {
	*podsEntry
	client *kube.Client

	mu sync.Mutex
	// renamed has the present name of each pod that has come back after a kill.
	renamed map[string]string
	// replacements has an entry for each pod that was killed and has not been seen to come back.
	replacements map[string]replacement
}

func (p *pods) nameNow(name string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return cmp.Or(p.renamed[name], name)
}

func (p *pods) rename(name, now string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.renamed[name] = now
}

func (p *pods) all(ctx context.Context) ([]*corev1.Pod, error) {
	return kube.List[*corev1.Pod](ctx, p.client, kube.Pods, p.Selector)
}

// running returns a pod, and fails unless it runs.
func (p *pods) running(ctx context.Context, name string) (*corev1.Pod, error) {
	name = p.nameNow(name)
	all, err := p.all(ctx)
	i := slices.IndexFunc(all, func(pod *corev1.Pod) bool { return pod.Name == name })
	switch {
	case err != nil:
		return nil, err
	case i < 0:
		return nil, fmt.Errorf("%w %s in namespace %s matches %s", errNoPod, name, p.client.Namespace, p.Selector)
	case !runs(all[i]):
		return nil, fmt.Errorf("pod %s is not running", name)
	}
	return all[i], nil
}

func runs(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning && pod.Status.PodIP != ""
}

// server returns the container in which a pod's server runs.
func (p *pods) server(pod *corev1.Pod) (*corev1.Container, error) {
	name := cmp.Or(p.Container, kube.DefaultContainer(pod))
	i := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("pod %s has no container %.70q", pod.Name, name)
	}
	return &pod.Spec.Containers[i], nil
}
