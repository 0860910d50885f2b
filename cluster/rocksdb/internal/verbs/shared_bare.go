package verbs

import (
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
)

// bare is for a step that has no operands and no parameters, and that fits in any scenario.
type bare struct{}

func (bare) parse(*parser)         {}
func (bare) admit(*admission.Step) {}
func (bare) Wire(*wire.Codec)      {}
func (bare) Traits() node.Traits   { return node.Traits{} }
