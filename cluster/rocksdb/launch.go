package rocksdb

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/library"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/verbs"
)

// hurriedEnvironment is for the nodes of a search.
var hurriedEnvironment = []string{
	// glibc keeps what a closed database frees. To fault those pages in again would cost a tenth of a case.
	// It takes them as huge pages, since some databases fill 64 MB as they open.
	"GLIBC_TUNABLES=glibc.malloc.trim_threshold=268435456:glibc.malloc.mmap_max=0:glibc.malloc.arena_max=1:glibc.malloc.hugetlb=1",
	// Go serves further calls at once while the direct connection has a processor.
	"GOMAXPROCS=4",
	"GOGC=400",
}

func (p *plan) launch(ctx context.Context, env cluster.Env, m *member) (*session.Instance, error) {
	in := &session.Instance{
		Name: m.Name, Role: m.Role, Options: m.options, Config: p.nodeConfig(m.options, env), Protocol: verbs.Protocol,
		Socket: filepath.Join(env.Dir, m.Name+".sock"), Log: filepath.Join(env.Logs, m.Name+".log"),
	}
	if err := os.Mkdir(in.Config.Own, 0o777); err != nil {
		return nil, err
	}
	if m.Role == role.Primary {
		if err := p.data.copyTo(in.Config.Data); err != nil {
			return nil, err
		}
	}
	cmd, err := command(env, in, m.options.Library)
	if err != nil {
		return nil, err
	}
	if env.Hurried {
		cmd.Env = append(cmd.Env, hurriedEnvironment...)
	}
	files := []string{cmd.Path}
	for _, life := range m.options.Lives() {
		files = append(files, life.Library.Path)
	}
	spec := cluster.NodeSpec{Name: m.Name, Data: in.Config.Data, Mounts: files, Binaries: files, SharesFiles: true}
	if m.Role == role.Follower {
		spec.Data = in.Config.Own // it reads through its own links to the primary's files
	}
	if in.Node, err = env.Sandbox.Add(ctx, spec); err != nil {
		return nil, err
	}
	if err := in.Node.Start(ctx, cmd); err != nil {
		return nil, fmt.Errorf("starting %s: %w", m.Name, err)
	}
	return in, nil
}

// command is the node's program on a library.
func command(env cluster.Env, in *session.Instance, l library.Library) (cluster.Command, error) {
	cmd, err := node.Program.Command(l.Path, in.Socket)
	cmd.Dir, cmd.Env = in.Config.Own, slices.Concat(cmd.Env, l.Env(), env.Variables)
	return cmd, err
}

func (p *plan) nodeConfig(m *options.Node, env cluster.Env) node.Config {
	c, dir := node.Config{Opening: m.Opening()}, env.Dir
	c.Data, c.Own, c.Hurried = filepath.Join(dir, role.Primary), filepath.Join(dir, m.Name), env.Hurried
	c.Mode, c.Scratch = p.steps.PrimaryMode(), filepath.Join(dir, "scratch")
	c.Impatient = env.Hurried && capi.CanShortenWaits && m.Role == role.Primary && p.steps.Has(admission.FailsCalls)
	c.Statistics = p.load.any && m.Role != role.Follower
	switch m.Role {
	case role.Secondary:
		c.Mode = capi.AsSecondary
	case role.Follower:
		c.Mode = capi.AsFollower
	case role.Reader:
		c.Mode = p.steps.ReaderMode(m.Name)
	}
	for _, f := range p.options.Families {
		if f.Later {
			c.Later = append(c.Later, f.Name)
		}
	}
	return c
}

// creating returns the configuration for the one open that makes the database.
func creating(config node.Config) node.Config {
	config.Create, config.Options = true, append(slices.Clip(config.Options), options.Creating)
	return config
}
