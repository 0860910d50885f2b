package hugegraph_test

import (
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph"
	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func TestMistakesAreFoundBeforeAnythingStarts(t *testing.T) {
	for _, c := range []struct{ settings, step, want string }{
		{"servers: 0", "heal", "my.yaml:2: servers is 0; the limit is 1 to 9"},
		{"jvm: quik", "heal", `my.yaml:2: unknown value for jvm "quik"`},
		{"java: /etc", "heal", "my.yaml:2: /etc is not a Java runtime"},
		{"nodes: {server-3: {}}", "heal", `my.yaml:2: unknown node "server-3"`},
		{"pd: {graph: {a: b}}", "heal", "my.yaml:2: only a Server has graph settings"},
		{"pd: {flags: [Xmx1g]}", "heal", `my.yaml:2: "Xmx1g" is not a JVM flag`},
		{"pd: {config: {raft: {peers: [a, b]}}}", "heal", "my.yaml:2: raft.peers.a has no value"},
		{"pd: {config: fast}", "heal", `my.yaml:2: "fast" is not keys with values`},
		{"store: {release: ../x}", "heal", "is not a release number"},
		{"", "put pd-0 k", "my.yaml:3: a PD's keys begin with kv:"},
		{"", "put pd-leader vertex:v", "my.yaml:3: put vertex:v goes to a server, not a pd"},
		{"", "put server-0 kv:k", "goes to a pd, not a server"},
		{"", "put server-0 vertx:v", `unknown kind of key "vertx"`},
		{"", "put server-0 a?b", "cannot be a name"},
		{"", "put server-0 ../k", "cannot be a graph's name"},
		{"", "get server-0 stalemate_vertex", "reserved"},
		{"", "put server-0 indexes:person", "indexes: keys take no put"},
		{"", "start set prefix=vertex:", "op=put"},
		{"", "batch server-0 a b", "record:NAME.id record:NAME.name"},
		{"", "drop-graph server-0 hugegraph", "is the default graph"},
		{"servers: 1", "get server-0 k fresh=true", "second Server"},
		{"pds: 1", "kill pd-follower", `unknown node "pd-follower"`},
		{"", "stall pd-0 pd-1", "no proxy stands between a pd and a pd"},
		{"", "delay server-0 pd soon", "write a duration"},
		{"", `get server-1 k as=x", "put x k", "put x kv:k`, "put kv:k goes to a pd, not a server"},
		{"", "kill store-leader", `unknown node "store-leader"`},
		{"stores: 3", "kill store-follower-2", `unknown node "store-follower-2"`},
		{"", "transfer pd-0 partition=1", "only a Store has partitions"},
		{"", "snapshot pd-0", "store"},
		{"", "restart store-0 release=../x", "is not a release number"},
		{"", "partition pd-0 server-0,pd-1", "partition needs containers"},
		{"", "put server-0 edge:a", "needs both its ends"},
		{"", "put server-0 typed:person", "needs a set and a name"},
		{"", "scan server-0 typed:per", "covers one set"},
		{"", "put server-0 unique:user.ann", "take only create and scan"},
		{"", "get server-0 vertex:v via=in", "it takes id gremlin"},
		{"", "scan server-0 page=5", "via= and page= are for"},
		{"", "batch server-0 vertex:a edge:a.b", "cannot share a batch"},
		{"", "create-index server-0 person secondry", `did you mean "secondary"`},
		{"", "put server-0 graph:g", "written by create-graph"},
		{"", "get store-0 vertex:v via=id", "via= is for reads on a Server"},
		{"", "http server-0 GET http://elsewhere/", "leave out the host"},
		{"server: {counters: {frames: 'a b'}}", "heal", "my.yaml:2:"},
		{"", "partition pd-leader", "partition needs containers"},
	} {
		runner := workflows.Runner{Systems: []cluster.System{hugegraph.New()}, Runtime: process.New(), Out: t.TempDir(), Progress: testenv.Quiet{}}
		source := sourceOf("my.yaml", "system: hugegraph\ncluster: {"+c.settings+"}\nsteps: [\""+c.step+"\"]\n")
		err := runner.Run(t.Context(), []workflows.Source{source}, func(reports.Run) { t.Errorf("%+v ran", c) })
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("{%s} %s: got %v, want %s", c.settings, c.step, err, c.want)
		}
	}
}
