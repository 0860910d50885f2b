package rocksdb

import "github.com/stalemate-dev/stalemate/cluster"

// The harness finds these abilities by type assertion, so losing one would otherwise go unnoticed.
var (
	_ cluster.Publisher     = system{}
	_ cluster.Explorable    = (*plan)(nil)
	_ cluster.Exporter      = (*plan)(nil)
	_ cluster.Portable      = (*plan)(nil)
	_ cluster.Scoped        = (*plan)(nil)
	_ cluster.Reuser        = (*plan)(nil)
	_ cluster.Annotator     = (*running)(nil)
	_ cluster.DiskSharer    = (*running)(nil)
	_ cluster.FileFilter    = (*running)(nil)
	_ cluster.Observer      = (*running)(nil)
	_ cluster.PowerObserver = (*running)(nil)
	_ cluster.AuditGuide    = (*running)(nil)
	_ cluster.CounterKeeper = (*running)(nil)
	_ cluster.Reinstaller   = (*running)(nil)
	_ cluster.Unloader      = (*running)(nil)
	_ cluster.Upgrader      = (*running)(nil)
)
