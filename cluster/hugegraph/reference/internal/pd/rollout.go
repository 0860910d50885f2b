package pd

import (
	"context"
	"errors"
	"io/fs"
	"log"
	"os"
	"path/filepath"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

var errNotEnabled = status.Error(codes.Unimplemented, "transactions are off until every PD supports them")

// startsOld says whether this life of the member is as an old PD.
func startsOld(config node.Config) (bool, error) {
	if config.Version != node.OldUntilRestart {
		return config.Version == node.Old, nil
	}
	err := os.Mkdir(filepath.Join(config.Data, "has-run"), 0o777)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	}
	return true, err
}

// rollOut turns transactions on once every member supports them: an old one would
// skip their entries. That is itself an entry, so no later leader has to ask.
func (m *member) rollOut(ctx context.Context) {
	for !m.state.old && !m.state.enabled() && ctx.Err() == nil {
		if !m.allSupport(ctx) {
			_ = pace.Sleep(ctx, m.config.Echo)
		} else if _, err := m.propose(command{Enable: true}); err != nil {
			_ = pace.Sleep(ctx, wire.Redial)
		} else {
			log.Print("every member supports transactions; they are on")
		}
	}
}

func (m *member) allSupport(ctx context.Context) bool {
	for _, conn := range m.leader.Members() {
		if _, err := wire.Supports.Call(ctx, conn, wire.Empty{}); err != nil {
			return false
		}
	}
	return true
}

// leasing returns the current leadership, if transactions and leases are on.
func (m *member) leasing() (*leadership, error) {
	r, err := m.leading()
	if err == nil && !m.state.enabled() {
		return nil, errNotEnabled
	}
	return r, err
}
