package agent

import (
	"os/exec"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent/intercept"
)

// withLoopback keeps a node's sockets to loopback. A process can have only one supervisor, so if
// the node's file calls are intercepted, their supervisor does this too.
func withLoopback(a *agent, cmd *exec.Cmd, start func() error) error {
	if a.settings.Loopback == nil || a.supervisor != nil || cmd.Err != nil {
		return start()
	}
	supervisor := intercept.New(a.settings.Data, cluster.Interception{})
	supervisor.KeepTo(*a.settings.Loopback)
	return supervisor.Start(cmd, start)
}
