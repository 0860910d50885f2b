package client

import (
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
}

func (e *restError) Error() string {
	class := e.Exception[strings.LastIndexByte(e.Exception, '.')+1:]
	return strings.TrimSpace(fmt.Sprintf("%d %s %.300s", e.Status, class, e.Message))
}

// refused says that the Server is busy, fenced, or not yet serving its graph.
func refused(err error) bool {
	e, ok := errors.AsType[*restError](err)
	if !ok {
		return false
	}
	noGraph := e.Exception == "" || strings.HasPrefix(e.Message, "Graph '"+DefaultGraph+"' does not exist")
	return e.Status == http.StatusServiceUnavailable || e.Status == http.StatusNotFound && noGraph
}

// missing says that the Server knows of no such element, vertex or graph.
func missing(err error) bool {
	e, ok := errors.AsType[*restError](err)
	return ok && e.Status == http.StatusNotFound && !refused(err)
}

// taken says that the Server knows of an element with the name already.
func taken(err error) bool {
	e, ok := errors.AsType[*restError](err)
	return ok && e.Status == http.StatusBadRequest && (strings.HasSuffix(e.Exception, "ExistedException") || strings.HasSuffix(e.Message, "has existed"))
}

// Failure says what an error proves. A Server also answers 400 when its write to
// PD fails half way, so a write is known to have had no effect only if it was
// never sent, or was turned down in one of the ways recognised here.
func Failure(err error, answeredRead bool) cluster.Reply {
	reply := cluster.Reply{Outcome: history.Unknown, Error: err.Error()}
	_, neverSent := errors.AsType[unsent](err)
	switch {
	case refused(err):
		reply.Outcome, reply.Excused = history.Refused, true
	case taken(err):
		reply.Outcome, reply.Excused = history.Fail, true
	case neverSent, missing(err), answeredRead:
		reply.Outcome = history.Fail
	}
	return reply
}
