package verbs

import (
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
)

// parser gives a step its operands and parameters. To read a parameter is also to declare it,
// since define parses an empty request and keeps each name. So a name is written once, and cannot
// be misspelt; and a parse method must read each of its parameters, whatever the others are.
type parser struct {
	*cluster.Request
	// declared is nil except in define.
	declared *[]cluster.Param
}

// optional is a parameter for which empty is not the same as left out.
type optional struct {
	text  string
	given bool
}

// list returns the parameter as a list of one, or nil.
func (o optional) list() []string {
	if !o.given {
		return nil
	}
	return []string{o.text}
}

func (p *parser) param(declaration cluster.Param) optional {
	if p.declared != nil {
		*p.declared = append(*p.declared, declaration)
	}
	return optional{p.Params.Text(declaration.Name, ""), p.Params.Has(declaration.Name)}
}

func (p *parser) optional(name, help string) optional {
	return p.param(cluster.Param{Name: name, Help: help})
}

func (p *parser) text(name, help string) string { return p.optional(name, help).text }

// choice reads a flag for which left out is a third value.
func (p *parser) choice(name, help string) (value, given bool) {
	given = p.param(cluster.Param{Name: name, Help: help, Type: cluster.Bool}).given
	return given && p.Params.Bool(name, false), given
}

func (p *parser) flag(name, help string) bool {
	value, _ := p.choice(name, help)
	return value
}

// number reads a count or a size, which is 0 if it was left out.
func (p *parser) number(declaration cluster.Param) int {
	p.param(declaration)
	return p.Params.Int(declaration.Name, 0)
}

// arg returns one of the words that the verb's Args name.
func (p *parser) arg(i int) string {
	if p.declared != nil {
		return ""
	}
	return p.Args[i]
}

func (p *parser) family() []string { return p.optional("family", "only this column family").list() }

func (p *parser) txn() optional { return p.optional("txn", "the transaction") }

// random declares a parameter that the client reads, when it pads the step's values.
func (p *parser) random() { p.flag("random", "pad values with any bytes, which do not compress") }

func (p *parser) durability() capi.Durability {
	d, _ := p.givenDurability()
	return d
}

func (p *parser) givenDurability() (d capi.Durability, given bool) {
	wal, walGiven := p.choice("wal", "false skips the WAL")
	sync, syncGiven := p.choice("sync", "sync the WAL")
	return capi.Durability{NoWAL: walGiven && !wal, Sync: sync}, walGiven || syncGiven
}

// nonEmpty returns the keys that were given.
func nonEmpty(keys ...string) []string {
	return slices.DeleteFunc(keys, func(key string) bool { return key == "" })
}
