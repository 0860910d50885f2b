// Package jvm launches Apache HugeGraph: it finds Java and the jars, writes each
// node's configuration, and starts the nodes in an order that works.
package jvm

import (
	"context"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/client"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/jacoco"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/cluster/internal/fetch"
	"github.com/stalemate-dev/stalemate/history"
)

// Tuning is how far the JVMs' defaults are traded for a quick start.
type Tuning string

// The tunings.
const (
	// Quick shares classes, skips their verification, and has the simple JIT and collector.
	Quick Tuning = "quick"
	// Benchmark only shares classes, which changes nothing once they are loaded.
	Benchmark Tuning = "benchmark"
	// Stock changes nothing.
	Stock Tuning = "stock"
)

// Options are one node's settings.
type Options struct {
	Node   history.Node
	Source Source
	// Flags come after all others, so they win.
	Flags []string
	// Config goes into the node's main file, Graph into a Server's graph's,
	// and Gremlin into its Gremlin server's.
	Config, Graph, Gremlin map[string]string
	// Needs is what the scenario's steps ask of the cluster.
	Needs client.Needs
	// Metrics says that the node must serve its Prometheus page.
	Metrics bool
	// Late says that the node is a Store which Launch leaves out.
	Late bool
}

// Launcher starts one cluster.
type Launcher struct {
	java   Java
	tuning Tuning
	nodes  []*node
	// upgrades have the programs that nodes may restart on, and no Member.
	upgrades []*node
	// probe, topology and pds are set by Launch. probe is nil unless the cluster is measured.
	probe    *jacoco.Probe
	topology *topology.Topology
	// pds has the leader first once there is one: 1.7.0's followers cannot forward.
	pds []*topology.Member
}

var _ cluster.Portable = (*Launcher)(nil)

type node struct {
	Options
	// Member is set by Launch.
	*topology.Member
	program *program
	// archive is nil when classes are not shared.
	archive *archive
}

// Prepare fetches and unpacks what the nodes run.
func Prepare(ctx context.Context, java Java, tuning Tuning, nodes []Options, progress cluster.Progress) (*Launcher, error) {
	l := &Launcher{java: java, tuning: tuning}
	for _, options := range nodes {
		n := &node{Options: options}
		if i := slices.IndexFunc(l.nodes, func(like *node) bool { return like.Source == n.Source && like.program.role == options.Node.Role }); i >= 0 {
			n.program, n.archive = l.nodes[i].program, l.nodes[i].archive
		} else if err := l.prepare(ctx, n, progress); err != nil {
			return nil, err
		}
		l.nodes = append(l.nodes, n)
	}
	return l, nil
}

func (l *Launcher) prepare(ctx context.Context, n *node, progress cluster.Progress) error {
	root, err := n.Source.folder(ctx, progress)
	if err != nil {
		return err
	}
	if n.program, err = newProgram(ctx, root, n.Options.Node.Role, progress); err != nil {
		return err
	}
	if n.Needs.NewerStore && n.program.role == topology.Store && n.program.release.LessThan(firstWithSpaces) {
		return cluster.Unsupported("a Store takes a get or a compact only since %s", firstWithSpaces)
	}
	// An archive fits only the JVM that made it, and an image's cannot be run
	// here. A build that is run once and then rebuilt would not repay one.
	if l.tuning != Stock && l.java.Home != "" && (n.Source.Build == "" || n.program.seen) {
		n.archive, err = findArchive(l.java, n.program)
	}
	return err
}

func (l *Launcher) node(name string) *node {
	return l.nodes[slices.IndexFunc(l.nodes, func(n *node) bool { return n.Options.Node.Name == name })]
}

// Needs returns the files that a node must be able to see.
func (l *Launcher) Needs(name string) cluster.NodeSpec {
	n := l.node(name)
	mounts, binaries := l.java.files()
	if n.archive != nil && n.archive.made {
		mounts = append(mounts, n.archive.dir)
	}
	for _, u := range l.upgrades {
		mounts = append(mounts, u.program.mounts...)
	}
	for _, other := range slices.Concat(l.nodes, l.upgrades) { // so that one image serves every role
		binaries = append(binaries, other.program.natives...)
	}
	mounts = slices.Compact(slices.Sorted(slices.Values(append(mounts, n.program.mounts...))))
	// HugeGraph has no setting for where raft listens.
	return cluster.NodeSpec{Mounts: mounts, Binaries: binaries, BindsEverywhere: true}
}

// Java returns the program that runs the nodes.
func (l *Launcher) Java() string { return l.java.program() }

// Jars returns the class path of the last node of each role.
func (l *Launcher) Jars() jacoco.Jars {
	jars := jacoco.Jars{}
	for _, n := range l.nodes {
		jars[n.program.role] = n.program.classPath
	}
	return jars
}

// RequiredFiles implements cluster.Portable.
func (l *Launcher) RequiredFiles() (all cluster.RequiredFiles) {
	all.Files, all.Binaries = l.java.files()
	for _, n := range slices.Concat(l.nodes, l.upgrades) {
		all = all.With(cluster.RequiredFiles{Files: []string{n.program.dir, n.program.source}, Binaries: n.program.natives})
		if release, err := fetch.Dir("hugegraph/" + n.Source.Release); err == nil && n.Source.Build == "" {
			all.Files = append(all.Files, release)
		}
		if n.archive != nil && n.archive.made {
			all.Files = append(all.Files, n.archive.dir)
		}
	}
	return all
}

var (
	moduleFlags = []string{
		"--add-exports=java.base/jdk.internal.reflect=ALL-UNNAMED",
		"--add-exports=java.base/sun.nio.ch=ALL-UNNAMED",
		// Java 11 leaves these open, and raft's serializer counts on it.
		"--add-opens=java.base/java.lang=ALL-UNNAMED",
		"--add-opens=java.base/java.util=ALL-UNNAMED",
	}
	quickFlags = []string{
		"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xverify:none", "-XX:-UsePerfData",
		// Starting would otherwise take several full collections.
		"-Xms256m", "-Xmn128m", "-XX:MetaspaceSize=256m",
		"-Dspring.backgroundpreinitializer.ignore=true", "-Dlog4j2.disable.jmx=true",
	}
)

func (l *Launcher) command(n *node) cluster.Command {
	args := slices.Concat(moduleFlags, []string{
		"-Xmx512m",
		"-Djdk.net.hosts.file=" + hostsFile,
		// gRPC would go round the hosts file, and ask DNS for balancers.
		"-Dio.grpc.internal.DnsNameResolverProvider.enable_jndi=false",
		"-Djava.net.preferIPv4Stack=true",
		"-Djava.io.tmpdir=" + n.Dir + "/tmp",
		"-Duser.home=" + n.Dir,
		"-Djava.library.path=" + n.program.dir,
		"-Dlog4j.configurationFile=" + loggingFile,
	})
	if l.tuning == Quick {
		args = append(args, quickFlags...)
	}
	agent := l.probe.Flags(n.Role, n.At(n.Coverage))
	args = append(args, agent...)
	// Java 17 crashes when it shows an agent a class from such an archive.
	if n.archive != nil && (agent == nil || !n.archive.made) {
		args = append(args, n.archive.flags()...)
	}
	operands := []string{gremlinFile, restFile}
	if n.Role != topology.Server {
		args, operands = append(args, "-Dspring.config.location="+springFile), nil
	}
	// Store needs a folder on its class path, and an archive allows one only at the end.
	classPath := strings.Join(n.program.classPath, ":") + ":tmp"
	return cluster.Command{Path: l.java.program(), Dir: n.Dir, Args: slices.Concat(args, n.Flags, []string{"-cp", classPath, n.program.main}, operands)}
}
