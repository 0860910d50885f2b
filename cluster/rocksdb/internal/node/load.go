package node

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/internal/inside"
)

// LoadSocket returns where a node takes load to issue itself, given the socket for its requests.
func LoadSocket(socket string) string { return socket + ".load" }

// LoadOptions are a stream's inside.Spec.Options, as JSON.
type LoadOptions struct {
	Durability capi.Durability
	Reads      bool
	// Shared says that this is the primary, and that other nodes can show its writes.
	Shared bool
}

var errNotOpen = fmt.Errorf("%w: the database did not open", capi.ErrNotSent)

// store is the database, for one worker of a stream. Like a request, a call waits for an open.
type store struct {
	*server
	LoadOptions
	direct *capi.Direct
}

func (s *server) openLoad(options []byte) (newStore func() inside.Store, err error) {
	var o LoadOptions
	if err := json.Unmarshal(options, &o); err != nil {
		return nil, err
	}
	s.issuesLoad.Store(true)
	if s.mu.TryRLock() { // a stream does not wait for an open, or its first operations would not show that
		if o.Reads {
			s.noteRead()
		}
		s.mu.RUnlock()
	}
	return func() inside.Store { return &store{s, o, s.library.NewDirect(o.Durability)} }, nil
}

// viewOf has, for a primary, View.Writing for one key or with none for all. For others it has View.CaughtUp.
func (s *store) viewOf(key []byte) inside.View {
	if s.Shared {
		return inside.View{Since: s.writing.oldest(key)}
	}
	if s.Config.Mode.Primary() {
		return inside.View{}
	}
	v := s.currentView()
	return inside.View{Opened: v.Opened, Since: v.CaughtUp}
}

func (s *store) Get(key []byte) (value []byte, found bool, view inside.View, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	view = s.viewOf(key)
	if s.DB == nil {
		return nil, false, view, errNotOpen
	}
	value, found, err = s.direct.Get(s.DB, key)
	return value, found, view, err
}

func (s *store) Release() { s.direct.Release() }

func (s *store) Scan(from, prefix []byte, limit int, visit func(key, value []byte)) (inside.View, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	view := s.viewOf(nil)
	if s.DB == nil {
		return view, errNotOpen
	}
	return view, s.direct.Scan(s.DB, from, prefix, limit, visit)
}

func (s *store) Put(key, value []byte, call int64) (attempted bool, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.DB == nil {
		return false, errNotOpen
	}
	if s.Shared {
		defer s.writing.end(s.writing.begin(key, call))
	}
	err = s.direct.Put(s.DB, key, value)
	return !errors.Is(err, capi.ErrNotSent), err
}
