package kubernetes

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/stalemate-dev/stalemate/cluster/internal/kube"
)

// Each version of cgroups counts the kills in a file of its own.
const readKills = "cat /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control"

var someKilled = regexp.MustCompile(`(?m)^oom_kill [1-9]`)

// killedForMemory fails if the kernel has killed a process of a pod that still runs. Kubernetes
// says so only if that ends the whole container.
func killedForMemory(ctx context.Context, c *kube.Client, pod string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
	defer cancel()
	counts, _ := c.Shell(ctx, pod, container, readKills) // one of the files is always missing
	if someKilled.MatchString(counts) {
		return fmt.Errorf("a process of pod %s was killed for memory; raise --pod-memory", pod)
	}
	return nil
}
