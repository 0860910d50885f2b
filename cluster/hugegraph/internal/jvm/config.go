package jvm

import (
	_ "embed"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/hashicorp/go-version"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/client"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
)

// A node's files, relative to its working folder.
const (
	hostsFile   = "conf/hosts"
	loggingFile = "conf/log4j2.xml"
	springFile  = "conf/application.properties"
	restFile    = "conf/rest-server.properties"
	gremlinFile = "conf/gremlin-server.yaml"
	graphsDir   = "conf/graphs"
)

//go:embed log4j2.xml
var loggingConfig []byte

// config is the keys of a properties file.
type config = map[string]string

// configure writes a node's files. pds is the PDs in the order that it should try them, and firstStores counts those that the cluster starts with.
func (n *node) configure(t *topology.Topology, pds []*topology.Member, firstStores int, tuning Tuning) error {
	files := map[string][]byte{hostsFile: n.hosts(t), loggingFile: loggingConfig}
	switch n.Role {
	case topology.PD:
		files[springFile] = render(n.springConfig(), n.pdConfig(t, firstStores), n.Config)
	case topology.Store:
		files[springFile] = render(n.springConfig(), n.storeConfig(pds), n.Config)
	case topology.Server:
		files[restFile] = render(n.restConfig(t, pds), n.Config)
		files[graphsDir+"/"+client.DefaultGraph+".properties"] = render(n.graphConfig(pds), n.Graph)
		files[gremlinFile] = n.gremlinConfig(tuning)
	}
	files["tmp/.keep"] = nil
	for name, content := range files {
		path := filepath.Join(n.Dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// render writes a properties file, in which later layers override earlier ones.
func render(layers ...config) (file []byte) {
	all := config{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		file = fmt.Appendf(file, "%s=%s\n", escape(key, "=:#!"), escape(all[key], ""))
	}
	return file
}

// escape leaves only ASCII, since Spring reads Latin-1 and a Server may not.
func escape(text, special string) (escaped []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit <= ' ' || unit > '~' || unit == '\\' || strings.ContainsRune(special, rune(unit)) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		} else {
			escaped = append(escaped, byte(unit))
		}
	}
	return escaped
}

// hosts is all that the node can resolve. Clients dial whatever PD and Store
// advertise, so this is the only place where a proxy can be put between them.
func (n *node) hosts(t *topology.Topology) []byte {
	machine, _ := os.Hostname()
	hosts := fmt.Appendf(nil, "127.0.0.1 localhost\n%s %s %s\n", n.Addr(), n.Name(), machine)
	for _, peer := range t.Members {
		hosts = fmt.Appendf(hosts, "%s %s\n", t.Route(n.Member, peer).Addr(), peer.Host())
	}
	return hosts
}

func (n *node) springConfig() config {
	c := config{
		"grpc.host": n.Host(),
		"grpc.port": strconv.Itoa(int(n.GRPC)),
		"grpc.netty-server.primary-listen-address":      n.At(n.GRPC).String(),
		"grpc.netty-server.additional-listen-addresses": n.At(n.Direct).String(),
		"server.address":          n.Addr().String(),
		"server.port":             strconv.Itoa(int(n.REST)),
		"raft.address":            n.Raft.String(),
		"thread.pool.grpc.core":   "32",
		"logging.config":          "file:" + loggingFile,
		"spring.main.banner-mode": "off",
	}
	if n.Metrics {
		c["management.endpoints.web.exposure.include"] = "prometheus"
	}
	return c
}

func (n *node) pdConfig(t *topology.Topology, firstStores int) config {
	stores := t.Role(topology.Store)
	return config{
		"raft.peers-list":                 topology.Join(t.Role(topology.PD), func(m *topology.Member) string { return m.Raft.String() }),
		"pd.data-path":                    n.Data(),
		"pd.initial-store-count":          strconv.Itoa(firstStores),
		"pd.initial-store-list":           topology.Join(stores, (*topology.Member).Advertised),
		"partition.default-shard-count":   strconv.Itoa(Replicas(firstStores)),
		"partition.store-max-shard-count": strconv.Itoa(replicasPerStore),
		// Required, but never opened.
		"license.verify-path":  "conf/verify-license.json",
		"license.license-path": "conf/hugegraph.license",
	}
}

const replicasPerStore = 2

// Partitions is how many PD makes for that many Stores, unless its config says otherwise.
func Partitions(stores int) int { return stores * replicasPerStore / Replicas(stores) }

// Replicas is how many copies each partition then has.
func Replicas(stores int) int {
	if stores >= 3 {
		return 3
	}
	return 1
}

func (n *node) storeConfig(pds []*topology.Member) config {
	return config{
		"pdserver.address":                           topology.Join(pds, (*topology.Member).Advertised),
		"app.data-path":                              n.Data(),
		"app.placeholder-size":                       "0",
		"rocksdb.total_memory_size":                  "1000000000",
		"rocksdb.write_buffer_size":                  "32000000",
		"raft.disruptorBufferSize":                   "1024",
		"grpc.netty-server.max-inbound-message-size": "1000MB",
		"thread.pool.scan.core":                      "16",
	}
}

func (n *node) restConfig(t *topology.Topology, pds []*topology.Member) config {
	c := config{
		"restserver.url":    "http://" + n.At(n.REST).String(),
		"gremlinserver.url": "http://" + n.At(n.Member.Gremlin).String(),
		"graphs":            graphsDir,
		"server.id":         n.Name(),
		"server.role":       "worker",
		// With the defaults, a small machine answers 503 under light load.
		"restserver.max_worker_threads": "64",
		"restserver.min_free_memory":    "0",
		"memory_monitor.threshold":      "1.0",
	}
	if t.Role(topology.Server)[0] == n.Member {
		c["server.role"] = "master"
	}
	if !n.program.release.LessThan(firstWithSpaces) {
		maps.Copy(c, config{"usePD": "true", "pd.peers": topology.Join(pds, (*topology.Member).Advertised), "cluster": "hg", "auth.admin_pa": client.AdminPassword})
	}
	if n.authenticatesOn(n.program.release) {
		c["auth.authenticator"] = authenticator
	}
	return c
}

const authenticator = "org.apache.hugegraph.auth.StandardAuthenticator"

// authenticatesOn is true where a Server would otherwise fail to create a graph, since it records who did.
func (o Options) authenticatesOn(release *version.Version) bool {
	return o.Needs.NewGraphs && !release.LessThan(firstWithSpaces)
}

func (n *node) graphConfig(pds []*topology.Member) config {
	c := client.GraphConfig(client.DefaultGraph, pds)
	if n.authenticatesOn(n.program.release) {
		c["gremlin.graph"] = "org.apache.hugegraph.auth.HugeFactoryAuthProxy"
	}
	return c
}

// scriptConfig lets a Server pass scripts on to its Gremlin server, and get vertices
// and edges back in the form that REST gives them.
var scriptConfig = config{
	"channelizer":   "org.apache.tinkerpop.gremlin.server.channel.WsAndHttpChannelizer",
	"scriptEngines": "{gremlin-groovy: {plugins: {org.apache.hugegraph.plugin.HugeGraphGremlinPlugin: {}}}}",
	"serializers": "[{className: org.apache.tinkerpop.gremlin.driver.ser.GraphSONMessageSerializerV1d0, " +
		"config: {ioRegistries: [org.apache.hugegraph.io.HugeGraphIoRegistry]}}]",
}

func (n *node) gremlinConfig(tuning Tuning) (yaml []byte) {
	c := config{"host": n.Addr().String(), "port": strconv.Itoa(int(n.Member.Gremlin)), "graphs": "{}", "gremlinPool": "1", "threadPoolWorker": "1"}
	if n.Needs.Gremlin {
		maps.Copy(c, scriptConfig)
	} else if tuning == Quick { // Groovy is slow to start
		c["scriptEngines"] = "{}"
	}
	if n.authenticatesOn(n.program.release) {
		c["authentication"] = "{authenticator: " + authenticator +
			", authenticationHandler: org.apache.hugegraph.auth.WsAndHttpBasicAuthHandler, config: {tokens: " + restFile + "}}"
	}
	maps.Copy(c, n.Options.Gremlin)
	for _, key := range slices.Sorted(maps.Keys(c)) {
		yaml = fmt.Appendf(yaml, "%s: %s\n", key, c[key])
	}
	return yaml
}
