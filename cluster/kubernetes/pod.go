package kubernetes

import (
	"context"
	"fmt"
	"io"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stalemate-dev/stalemate/cluster/internal/kube"
	"github.com/stalemate-dev/stalemate/cluster/kubernetes/internal/parcel"
)

const (
	managedLabel = "app.kubernetes.io/managed-by"
	runLabel     = "stalemate.dev/run"
	// container is the name of each pod's own container. A service mesh may add others.
	container = "stalemate"
	// nobody is who pods run as, since an image need not have a user.
	nobody = 65534
)

func labelsOf(run string) map[string]string {
	return map[string]string{managedLabel: "stalemate", runLabel: run}
}

// annotations returns those that every pod has.
func annotations() map[string]string {
	return map[string]string{kube.DefaultContainerAnnotation: container}
}

// podSpec is a pod that only sleeps, with an empty volume over each folder. It meets the restricted
// standard unless it is for a partition. Its agent is then root, and its node still is not.
func (r *runtime) podSpec(volumes []string, partition bool) corev1.PodSpec {
	memory := resource.MustParse("256Mi")
	if r.memory.Cmp(memory) < 0 {
		memory = r.memory
	}
	c := corev1.Container{
		Name: container, Image: r.image, ImagePullPolicy: corev1.PullIfNotPresent, Command: []string{"sleep", "2147483647"},
		Env: []corev1.EnvVar{{Name: "LD_LIBRARY_PATH", Value: parcel.Tools + "/lib"}, {Name: "TMPDIR", Value: "/tmp"}},
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: memory},
			// A limit on CPU would show in every latency.
			Limits: corev1.ResourceList{corev1.ResourceMemory: r.memory},
		},
		SecurityContext: &corev1.SecurityContext{
			RunAsUser: new(int64(nobody)), RunAsGroup: new(int64(nobody)), RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false),
			Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
	s := c.SecurityContext
	if partition {
		s.RunAsUser, s.RunAsGroup, s.RunAsNonRoot = new(int64), new(int64), new(false)
		s.Capabilities.Add = []corev1.Capability{"NET_ADMIN", "SETUID", "SETGID", "KILL", "DAC_OVERRIDE", "FOWNER", "CHOWN", "SYS_PTRACE"}
	}
	spec := corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever, TerminationGracePeriodSeconds: new(int64(1)),
		AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false), NodeSelector: machineLabels(),
	}
	for i, folder := range volumes {
		name := "files-" + strconv.Itoa(i)
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
		c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: folder})
	}
	spec.Containers = []corev1.Container{c}
	return spec
}

// spreadOver has the scheduler put the pods with a label on different machines, where it can.
func spreadOver(label, value string) []corev1.TopologySpreadConstraint {
	return []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway,
		LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{label: value}},
	}}
}

// trialPod is for asking whether such a pod would be let in.
func (r *runtime) trialPod(partition bool) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "stalemate-trial-"}, Spec: r.podSpec(parcel.Volumes(), partition)}
}

// send unpacks items in a pod.
func send(ctx context.Context, c *kube.Client, pod *corev1.Pod, packer parcel.Packer, items []parcel.Item) error {
	archive, sink := io.Pipe()
	packed := make(chan error, 1)
	go func() {
		err := packer.Pack(sink, items)
		sink.Close()
		packed <- err
	}()
	// tar stops at the archive's end, and cat takes what follows that.
	unpack := []string{"sh", "-c", "tar -x -f - -C / && cat >/dev/null"}
	err := c.Stream(ctx, kube.Exec{Pod: pod.Name, Container: container, Command: unpack, Stdin: archive, Stdout: io.Discard})
	archive.Close()
	if failed := <-packed; failed != nil && failed != io.ErrClosedPipe { //nolint:errorlint // the pipe's own error is not wrapped
		err = failed
	}
	if err != nil {
		return fmt.Errorf("sending files to pod %s: %w", pod.Name, err)
	}
	return nil
}
