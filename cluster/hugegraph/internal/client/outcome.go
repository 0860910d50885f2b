package client

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// unsent is an error that came before the request could have any effect.
type unsent struct{ error }

func (u unsent) Unwrap() error { return u.error }

func noEffect(err error) error { return unsent{err} }

// restError is a Server's reply other than a success.
type restError struct {
	Status    int    `json:"-"`
	Exception string `json:"exception"`
	Message   string `json:"message"`
	// shown, if not empty, is Message without secrets.
	shown string
	// unloaded says that the Server lacks a graph that was not dropped. It then knows nothing of its keys.
	unloaded bool
}

func (e *restError) Error() string {
	class := e.Exception[strings.LastIndexByte(e.Exception, '.')+1:]
	return strings.TrimSpace(fmt.Sprintf("%d %s %.300s", e.Status, class, cmp.Or(e.shown, e.Message)))
}

// refused says that the Server is busy, fenced, or not serving the graph.
func refused(err error) bool {
	e, ok := errors.AsType[*restError](err)
	if !ok {
		return false
	}
	return e.Status == http.StatusServiceUnavailable || e.Status == http.StatusNotFound && e.Exception == "" || e.unloaded
}

// missing says that the Server knows of no such element or vertex, or that a dropped graph is gone.
func missing(err error) bool {
	e, ok := errors.AsType[*restError](err)
	return ok && e.Status == http.StatusNotFound && !refused(err)
}

// rejected says that the Server found fault with the request, in words that include text.
func rejected(err error, text string) bool {
	e, ok := errors.AsType[*restError](err)
	return ok && e.Status == http.StatusBadRequest && strings.Contains(e.Message, text)
}

// taken says that the Server knows of an element with the name, or a vertex with the unique value, already.
func taken(err error) bool {
	e, ok := errors.AsType[*restError](err)
	existed := ok && e.Status == http.StatusBadRequest && (strings.HasSuffix(e.Exception, "ExistedException") || strings.HasSuffix(e.Message, "has existed"))
	return existed || rejected(err, "Unique constraint")
}

// undefinedLabel says that a label of the client's has not been made yet, or its properties.
func undefinedLabel(err error) bool {
	return rejected(err, "Undefined vertex label") || rejected(err, "Undefined edge label") ||
		rejected(err, "Invalid source vertex label") || rejected(err, "Undefined property key: '"+reserved)
}

// nothingToDelete is a 400, unlike the 404 for a schema element.
func nothingToDelete(err error) bool {
	return rejected(err, "No such vertex with id") || rejected(err, "No such edge with id")
}

// Failure says what an error proves. A Server also answers 400 when its write to
// PD fails half way, so a write is known to have had no effect only if it was
// never sent, or was turned down in one of the ways recognised here.
func Failure(err error, answeredRead bool) cluster.Reply {
	reply := cluster.Reply{Outcome: history.Unknown, Error: err.Error()}
	_, neverSent := errors.AsType[unsent](err)
	if e, ok := errors.AsType[*restError](err); ok {
		reply.Rejected = e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden
	}
	switch {
	case refused(err):
		reply.Outcome, reply.Excused = history.Refused, true
	case taken(err):
		reply.Outcome, reply.Excused = history.Fail, true
	case neverSent, missing(err), nothingToDelete(err), answeredRead:
		reply.Outcome = history.Fail
	}
	return reply
}
