package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent"
	"github.com/stalemate-dev/stalemate/cluster/internal/kube"
	"github.com/stalemate-dev/stalemate/cluster/kubernetes/internal/parcel"
)

const (
	sandboxLabel = "stalemate.dev/sandbox"
	numberLabel  = "stalemate.dev/number"
	// nodeAnnotation has the node's name, which need not suit a label.
	nodeAnnotation = "stalemate.dev/node"
)

type sandbox struct {
	*runtime
	client *kube.Client
	space  *cluster.Workspace
	run    string
	owner  metav1.OwnerReference
	// job owns the pods of a harness that is outside the cluster. Otherwise the harness's own pod does.
	job   *liveJob
	nodes agent.Nodes
	added atomic.Int32
	// killed says that a node has died of a SIGKILL that nobody asked for.
	killed atomic.Bool
	// open ends the agents' connections. broken is why the first ended too soon.
	open   context.Context
	close  context.CancelFunc
	broken atomic.Pointer[error]

	mu   sync.Mutex
	pods []*corev1.Pod
}

var _ cluster.Fallible = (*sandbox)(nil)

// Open works outside the cluster too, though nodes cannot then reach the harness.
func (r *runtime) Open(ctx context.Context, space *cluster.Workspace) (cluster.Sandbox, error) {
	c, err := r.connect()
	if err != nil {
		return nil, err
	}
	s := &sandbox{runtime: r, client: c, space: space, run: os.Getenv(runVariable), owner: ownPod()}
	if r.Away() {
		s.run = newRunID()
		if s.job, err = startJob(ctx, c, r.newJob(s.run, 0, r.podSpec(nil, false))); err != nil {
			return nil, err
		}
		s.owner = s.job.owner()
	}
	s.open, s.close = context.WithCancel(context.Background())
	return s, nil
}

func ownPod() metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: "v1", Kind: "Pod", Name: os.Getenv(podVariable), UID: types.UID(os.Getenv(podIDVariable))}
}

func (*sandbox) Gateway() netip.Addr {
	addr, _ := netip.ParseAddr(os.Getenv(podIPVariable))
	return addr
}

func (s *sandbox) selector() string { return sandboxLabel + "=" + s.space.ID }

func (s *sandbox) Add(ctx context.Context, spec cluster.NodeSpec) (cluster.Node, error) {
	onCrash := spec.OnCrash
	spec.OnCrash = func(status string) {
		if status == "signal: killed" {
			s.killed.Store(true)
		}
		if onCrash != nil {
			onCrash(status)
		}
	}
	if spec.SharesFiles {
		node, err := s.nodes.Connect(ctx, agent.InProcess(), spec, agent.Placement{Addr: netip.AddrFrom4([4]byte{127, 0, 0, 1})})
		if err != nil {
			return nil, err
		}
		return node, nil
	}
	partition := spec.MayPartition && s.mayPartition() == nil
	node, err := s.addPod(ctx, spec, partition)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", spec.Name, err)
	} else if partition {
		return agent.NetworkedNode{Node: node}, nil
	}
	return node, nil
}

func (s *sandbox) addPod(ctx context.Context, spec cluster.NodeSpec, partition bool) (*agent.Node, error) {
	program, err := agent.Program.Command()
	if err != nil {
		return nil, err
	}
	files := append([]string{program.Path}, spec.Mounts...)
	if !s.Away() {
		files = append(files, parcel.Tools)
	}
	pod, err := s.startPod(ctx, spec, s.podSpec(parcel.Volumes(slices.Concat(files, []string{s.space.Dir, spec.Log})...), partition))
	if err == nil {
		err = send(ctx, s.client, pod, parcel.Packer{Owner: nobody}, parcel.InPlace(files...))
	}
	if err != nil {
		return nil, err
	}
	at := agent.Placement{OwnFiles: true, BeforeStart: s.workspaceSender(pod)}
	at.Addr, _ = netip.ParseAddr(pod.Status.PodIP)
	if partition {
		at.User = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return s.nodes.Connect(ctx, s.connectAgent(pod, program), spec, at)
}

func (s *sandbox) startPod(ctx context.Context, node cluster.NodeSpec, spec corev1.PodSpec) (*corev1.Pod, error) {
	number := strconv.Itoa(int(s.added.Add(1)))
	labels := labelsOf(s.run)
	labels[sandboxLabel], labels[numberLabel] = s.space.ID, number
	spec.TopologySpreadConstraints, spec.Containers[0].Image = spreadOver(sandboxLabel, s.space.ID), cmp.Or(node.Image, s.image)
	spec.ImagePullSecrets = inheritedPullSecrets()
	notes := annotations()
	notes[nodeAnnotation] = node.Name
	_, err := kube.Create(context.WithoutCancel(ctx), s.client, kube.Pods, corev1.Pod{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Name: "stalemate-" + s.space.ID + "-" + number, Labels: labels, Annotations: notes,
		OwnerReferences: []metav1.OwnerReference{s.owner},
	}})
	if err != nil {
		return nil, err
	}
	pod, err := s.client.AwaitPod(ctx, s.selector()+","+numberLabel+"="+number, func(string) {})
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.pods = append(s.pods, pod)
	}
	return pod, err
}

// workspaceSender returns what sends a pod the files that the harness has written since the last time.
func (s *sandbox) workspaceSender(pod *corev1.Pod) func(context.Context) error {
	sent := map[string]time.Time{}
	unchanged := func(path string, info fs.FileInfo) bool {
		last := sent[path]
		sent[path] = info.ModTime()
		return !info.IsDir() && (last.Equal(info.ModTime()) || strings.HasSuffix(path, ".log"))
	}
	return func(ctx context.Context) error {
		return send(ctx, s.client, pod, parcel.Packer{Owner: nobody, Skip: unchanged}, parcel.InPlace(s.space.Dir))
	}
}

// connectAgent starts an agent in a pod. The agent ends its node when the connection ends.
func (s *sandbox) connectAgent(pod *corev1.Pod, program cluster.Command) io.ReadWriteCloser {
	requests, toAgent := io.Pipe()
	fromAgent, replies := io.Pipe()
	go func() {
		command := append([]string{program.Path}, program.Args...)
		err := s.client.Stream(s.open, kube.Exec{Pod: pod.Name, Container: container, Command: command, Stdin: requests, Stdout: replies})
		err = fmt.Errorf("the agent of pod %s has gone: %w", pod.Name, cmp.Or(err, io.EOF))
		s.broken.CompareAndSwap(nil, &err)
		requests.CloseWithError(err)
		replies.CloseWithError(err)
	}()
	return agent.Pipes{Reader: fromAgent, WriteCloser: toAgent}
}

// Failure implements cluster.Fallible.
func (s *sandbox) Failure(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx = context.WithoutCancel(ctx)
	var now []*corev1.Pod
	var err error
	if len(s.pods) > 0 {
		now, err = kube.List[*corev1.Pod](ctx, s.client, kube.Pods, s.selector())
	}
	for i := 0; err == nil && i < len(s.pods); i++ {
		if err = kube.Loss(s.pods[i], now); err == nil && s.killed.Load() {
			err = killedForMemory(ctx, s.client, s.pods[i].Name)
		}
		if err != nil {
			return fmt.Errorf("%s was lost: %w", s.pods[i].Annotations[nodeAnnotation], err)
		}
	}
	if err == nil && s.killed.Load() && !s.Away() {
		err = killedForMemory(ctx, s.client, s.owner.Name)
	}
	return cmp.Or(err, *cmp.Or(s.broken.Load(), new(error)))
}

func (s *sandbox) Close(ctx context.Context) error {
	err := s.nodes.Close(ctx)
	s.close()
	if s.job != nil {
		return errors.Join(err, s.job.remove(ctx))
	}
	for number := range int(s.added.Load()) {
		err = errors.Join(err, s.client.Delete(ctx, kube.Pods, fmt.Sprint("stalemate-", s.space.ID, "-", number+1)))
	}
	return err
}
