// Package pods strikes the pods of an attached cluster. Its two faults, Pods.Kill and Pods.Pause,
// each refuse a pod to which they would do more harm than the Settings allow.
package pods

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/stalemate-dev/stalemate/cluster/internal/fault"
	"github.com/stalemate-dev/stalemate/cluster/internal/kube"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/internal/tree"
)

var errNoPod = errors.New("no pod")

// Settings are what a file has under "pods:". docs/attach.md describes them.
type Settings struct {
	At         tree.Pos
	Namespace  string   `yaml:"namespace"`
	Selector   string   `yaml:"selector"`
	Kubeconfig string   `yaml:"kubeconfig"`
	Context    string   `yaml:"context"`
	Container  string   `yaml:"container"`
	Faults     []string `yaml:"faults"`
	// Allow names the losses that a kill may cause.
	Allow []string `yaml:"allow"`
}

// Check finds the mistakes in the settings, and gives each loss its usual spelling.
func (s *Settings) Check() (err error) {
	if s.Namespace == "" || strings.TrimSpace(s.Selector) == "" {
		return s.At.Errorf(`"pods:" needs "namespace:" and "selector:", which bound what a fault can reach`)
	}
	for i, name := range s.Allow {
		if strings.HasPrefix(name, volumeLoss) {
			continue
		}
		if s.Allow[i], err = spell.Pick("loss", name, nameLoss, filesLoss, hookLoss, budgetLoss, volumeLoss+"NAME"); err != nil {
			return s.At.Wrap(err)
		}
	}
	return nil
}

// Pods reaches only those that match the selector. Its callers know a pod by its name in the file.
type Pods struct {
	*Settings
	client *kube.Client

	mu sync.Mutex
	// renamed has the present name of each pod that has come back after a kill.
	renamed map[string]string
	// replacements has an entry for each pod that was killed and has not been seen to come back.
	replacements map[string]replacement
}

// New reads the kubeconfig at a path, or else the one that kubectl would. It reaches nothing.
func New(settings *Settings, kubeconfig string) (*Pods, error) {
	client, err := kube.Load(kubeconfig, settings.Context, settings.Namespace)
	if err != nil {
		return nil, settings.At.Wrap(err)
	}
	return &Pods{Settings: settings, client: client, renamed: map[string]string{}, replacements: map[string]replacement{}}, nil
}

// Kill returns the fault that removes a pod.
func (p *Pods) Kill(name string) fault.Fault { return kill{p, name} }

// Pause returns the fault that stops a pod's server.
func (p *Pods) Pause(name string) fault.Fault { return pause{p, name} }

// NameNow returns the name that a pod has now.
func (p *Pods) NameNow(name string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return cmp.Or(p.renamed[name], name)
}

// Rename tells of a pod that another process has seen come back.
func (p *Pods) Rename(name, now string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.renamed[name] = now
}

func (p *Pods) all(ctx context.Context) ([]*corev1.Pod, error) {
	return kube.List[*corev1.Pod](ctx, p.client, kube.Pods, p.Selector)
}

// Running returns a pod, and fails unless it runs.
func (p *Pods) Running(ctx context.Context, name string) (*corev1.Pod, error) {
	name = p.NameNow(name)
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
func (p *Pods) server(pod *corev1.Pod) (*corev1.Container, error) {
	name := cmp.Or(p.Container, kube.DefaultContainer(pod))
	i := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("pod %s has no container %.70q", pod.Name, name)
	}
	return &pod.Spec.Containers[i], nil
}
