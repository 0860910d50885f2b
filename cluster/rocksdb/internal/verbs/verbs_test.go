package verbs

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
	"github.com/stalemate-dev/stalemate/history"
)

// fill gives every exported field a value of its own.
func fill(v reflect.Value, next *int64) {
	*next++
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(*next)
	case reflect.String:
		v.SetString(fmt.Sprint("\xff", *next))
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), next)
		fill(v.Index(1), next)
	default:
		for field, value := range v.Fields() {
			if field.IsExported() || field.Anonymous {
				fill(value, next)
			}
		}
	}
}

// A field that a Wire method forgets would reach the node as zero, with no error.
func TestEveryExportedFieldTravels(t *testing.T) {
	check := func(sent, received wire.Message) {
		fill(reflect.ValueOf(sent).Elem(), new(int64))
		if err := wire.Decode(wire.Append(nil, sent), received); err != nil || !reflect.DeepEqual(sent, received) {
			t.Errorf("a %T was sent as\n%+v\nand arrived as\n%+v, %v", sent, sent, received, err)
		}
	}
	for _, newCall := range Protocol.Calls {
		check(newCall(), newCall())
	}
	check(new(node.Reply), new(node.Reply))
}

// A parameter that parse reads only beside another would be missing from the verb's declaration.
func TestAVerbReadsTheSameParametersWhateverIsGiven(t *testing.T) {
	for _, v := range table {
		for _, given := range v.Params {
			text := "1"
			if given.Type == cluster.Bool {
				text = "true"
			}
			value, err := given.Parse(text)
			var read []cluster.Param
			v.newStep().parse(&parser{Request: &cluster.Request{Params: cluster.Params{value}}, declared: &read})
			if err != nil || !reflect.DeepEqual(read, v.Params) {
				t.Errorf("%s with %s reads %v, %v; it declares %v", v.Name, given.Name, read, err, v.Params)
			}
		}
	}
}

func TestARefusedStepLeavesNothingBehind(t *testing.T) {
	plan := &options.Plan{Families: family.List{{Name: family.Default, Exists: true}}}
	plan.Add(role.Primary, role.Primary)
	steps := admission.NewLedger(plan, false)
	for _, c := range []struct {
		op      history.Op
		refusal string
	}{
		{history.Op{Kind: "begin"}, ""},
		{history.Op{Kind: "delete-range", Args: []string{"a:x", "a:z"}}, "a pessimistic transaction cannot be in one scenario with delete-range"},
		{history.Op{Kind: "flush", Args: []string{"a"}}, `unknown column family "a"`},
		{history.Op{Kind: "commit"}, ""},
		{history.Op{Kind: "commit"}, "no earlier step prepares"},
	} {
		c.op.Node = role.Primary
		if err := Admit(steps, cluster.Request{Op: c.op}); (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%s gave %v; want %q", c.op.Kind, err, c.refusal)
		}
	}
}
