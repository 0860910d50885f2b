package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
)

const maxBody = 64 << 20

var (
	graphForm = regexp.MustCompile(`^[A-Za-z]\w{0,47}$`)
	errFenced = errors.New("this Server has no lease on the schema")
)

// request is one that has passed the gate.
type request struct {
	*http.Request
	catalog catalog
	graph   string
}

// handler returns the body of a success.
type handler func(ctx context.Context, r request) (any, error)

// collection is the REST resource for one kind of element.
type collection struct {
	*server
	kind kind
	path string
	// created and updated are HugeGraph's statuses for those successes.
	created, updated int
}

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	for _, c := range []collection{
		{s, propertyKey, "propertykeys", http.StatusAccepted, http.StatusAccepted},
		{s, vertexLabel, "vertexlabels", http.StatusCreated, http.StatusOK},
		{s, indexLabel, "indexlabels", http.StatusAccepted, http.StatusOK},
	} {
		path := " /graphs/{graph}/schema/" + c.path
		mux.Handle("GET"+path, s.gated(http.StatusOK, c.list))
		mux.Handle("POST"+path, s.gated(c.created, c.create))
		mux.Handle("GET"+path+"/{name}", s.gated(http.StatusOK, c.get))
		mux.Handle("PUT"+path+"/{name}", s.gated(c.updated, c.update))
		mux.Handle("DELETE"+path+"/{name}", s.gated(http.StatusAccepted, c.remove))
	}
	mux.Handle("GET /graphs/{graph}", s.gated(http.StatusOK, func(ctx context.Context, r request) (any, error) {
		_, err := r.pin(ctx)
		return map[string]string{"name": r.graph}, err
	}))
	mux.Handle("POST /graphs/{graph}", s.gated(http.StatusOK, func(ctx context.Context, r request) (any, error) {
		return map[string]string{"name": r.graph}, createGraph(ctx, r.catalog, r.graph)
	}))
	mux.Handle("DELETE /graphs/{graph}", s.gated(http.StatusNoContent, func(ctx context.Context, r request) (any, error) {
		if err := r.confirmed("I'm sure to drop the graph"); err != nil {
			return nil, err
		}
		return nil, dropGraph(ctx, r.catalog, r.graph)
	}))
	// With no Store there is no data to clear. The schema and its ids stay, and the revision moves.
	mux.Handle("DELETE /graphs/{graph}/clear", s.gated(http.StatusNoContent, func(ctx context.Context, r request) (any, error) {
		if err := r.confirmed("I'm sure to delete all data"); err != nil {
			return nil, err
		}
		return nil, changeSchema(ctx, r.catalog, r.graph, func(*draft) error { return nil })
	}))
	mux.HandleFunc("GET "+node.CountersPath, s.showCounters)
	mux.HandleFunc("DELETE "+node.CountersPath, s.resetCounters)
	return mux
}

// gated answers 503 unless the Server has a lease, or has never been offered one.
func (s *server) gated(success int, handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), max(s.config.Lease, minPDTimeout))
		defer cancel()
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		var body any
		var err error
		switch graph := r.PathValue("graph"); {
		case !graphForm.MatchString(graph):
			err = invalid("Invalid graph name '%.60s'", graph)
		case s.mode.Load() == oldMode:
			body, err = handle(ctx, request{r, s.old, graph})
		case s.lease.admit():
			body, err = handle(ctx, request{r, leased{s.cache, s}, graph})
		default:
			err = unavailable(errFenced)
		}
		s.reply(w, success, body, err)
	}
}

func (s *server) reply(w http.ResponseWriter, status int, body any, err error) {
	if p, ok := errors.AsType[*problem](err); ok {
		status, body = p.status, p
	} else if err != nil {
		status, body = http.StatusInternalServerError, problem{Exception: "BackendException", Message: err.Error()}
	}
	if status == http.StatusServiceUnavailable {
		s.counters.Add(node.Refusals, 1)
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if body != nil {
		_ = json.NewEncoder(w).Encode(body)
	}
}

func (r request) confirmed(message string) error {
	if r.URL.Query().Get("confirm_message") != message {
		return invalid("Please take the message: %s", message)
	}
	return nil
}

func (r request) element() (e element, err error) {
	if err := json.NewDecoder(r.Body).Decode(&e); err != nil {
		return e, invalid("Unreadable body: %v", err)
	}
	if e.Name == "" {
		return e, invalid("The name can't be empty")
	}
	return e, nil
}

func (r request) pin(ctx context.Context) (*snapshot, error) {
	s, err := r.catalog.pin(ctx, r.graph, false)
	if err != nil {
		return nil, unavailable(err)
	}
	if s.State != wire.Live {
		return nil, noGraph(r.graph)
	}
	return s, nil
}

func (c collection) list(ctx context.Context, r request) (any, error) {
	s, err := r.pin(ctx)
	if err != nil {
		return nil, err
	}
	return map[string][]*element{c.path: s.list(c.kind)}, nil
}

func (c collection) get(ctx context.Context, r request) (any, error) {
	s, err := r.pin(ctx)
	if err != nil {
		return nil, err
	}
	name := r.PathValue("name")
	if _, found := s.find(c.kind, name); !found {
		if s, err = r.catalog.miss(ctx, s, s.nameKey(c.kind, name)); err != nil {
			return nil, unavailable(err)
		}
	}
	if e, found := s.find(c.kind, name); found {
		return e, nil
	}
	return nil, notFound(string(c.kind), name)
}

func (c collection) create(ctx context.Context, r request) (any, error) {
	e, err := r.element()
	if err != nil {
		return nil, err
	}
	if e.ID, err = c.newID(ctx); err != nil {
		return nil, err
	}
	e.IndexLabels = nil
	return e, changeSchema(ctx, r.catalog, r.graph, func(d *draft) error { return d.create(c.kind, e) })
}

func (c collection) update(ctx context.Context, r request) (any, error) {
	added, err := r.element()
	if err != nil {
		return nil, err
	}
	if r.URL.Query().Get("action") != "append" || added.Name != r.PathValue("name") {
		return nil, invalid("The reference takes only action=append, with the same name in the path and the body")
	}
	var updated element
	err = changeSchema(ctx, r.catalog, r.graph, func(d *draft) (err error) {
		updated, err = d.appendData(c.kind, added.Name, added.UserData)
		return err
	})
	return updated, err
}

func (c collection) remove(ctx context.Context, r request) (any, error) {
	return nil, changeSchema(ctx, r.catalog, r.graph, func(d *draft) error { return d.remove(c.kind, r.PathValue("name")) })
}
