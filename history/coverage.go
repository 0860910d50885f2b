package history

import (
	"slices"
	"strings"
)

// Order is how a scan promises to list its keys. With any Order, it lists each at most once.
type Order string

// The orders. Keys are compared byte by byte.
const (
	Ascending  Order = "ascending"
	Descending Order = "descending"
	AnyOrder   Order = "any"
)

// Allows reports whether key may come straight after previous.
func (o Order) Allows(previous, key string) bool {
	return (o != Ascending || previous < key) && (o != Descending || previous > key)
}

// Coverage is a set of keys: those under Prefix, from Lower up to but without Upper, and under
// none of Except. An empty Upper is no bound.
type Coverage struct {
	Prefix, Lower, Upper string
	Except               []string
}

// Has reports whether key is in the set.
func (c Coverage) Has(key string) bool {
	under := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
	return under(c.Prefix) && key >= c.Lower && (c.Upper == "" || key < c.Upper) && !slices.ContainsFunc(c.Except, under)
}

// Bounds returns the keys that operation i, a scan or a range delete, asked for.
func (h *History) Bounds(i int) Coverage {
	d := h.detail(i)
	more := d.more()
	return Coverage{Prefix: h.Text(d.prefix), Lower: more.lower, Upper: more.upper, Except: more.except}
}

// Coverage returns the keys that scan i would have listed if they were there. A scan that
// reached its limit says nothing of those after its last key or, with no order, of any.
func (h *History) Coverage(i int) Coverage {
	c, items := h.Bounds(i), h.Entries(i)
	order, limit := h.Listing(i)
	if limit == 0 || len(items) < limit {
		return c
	}
	switch last := h.Text(items[len(items)-1].Key); order {
	case Ascending:
		if c.Upper == "" || last < c.Upper {
			c.Upper = last + "\x00"
		}
	case Descending:
		c.Lower = max(c.Lower, last)
	default:
		c.Except = []string{""}
	}
	return c
}

// Listing returns the Order and Limit of operation i.
func (h *History) Listing(i int) (order Order, limit int) {
	d := h.detail(i)
	return orders[d.order], d.more().limit
}

var orders = [...]Order{"", Ascending, Descending, AnyOrder}

// Repeated returns a key that scan i listed more than once, or Null. Entries has each key once.
func (h *History) Repeated(i int) Symbol { return h.detail(i).more().repeated }

// Own returns the Own of operation i.
func (h *History) Own(i int) []Entry { return h.detail(i).more().own }

// AsOf returns the AsOf of operation i.
func (h *History) AsOf(i int) int64 { return h.detail(i).more().asOf }
