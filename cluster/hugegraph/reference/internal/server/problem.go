package server

import (
	"fmt"
	"net/http"
)

// problem is an error in the form that HugeGraph's REST gives. A request that
// ends in one has had no effect; any other error is a 500, and may have had.
type problem struct {
	status    int
	Exception string `json:"exception"`
	Message   string `json:"message"`
}

func (p *problem) Error() string { return p.Message }

func unavailable(why error) error {
	return &problem{http.StatusServiceUnavailable, "ServiceUnavailableException", why.Error()}
}

func invalid(format string, args ...any) error {
	return &problem{http.StatusBadRequest, "IllegalArgumentException", fmt.Sprintf(format, args...)}
}

func existed(what, name string) error {
	return &problem{http.StatusBadRequest, "ExistedException", fmt.Sprintf("The %s '%s' has existed", what, name)}
}

func notFound(what, name string) error {
	return &problem{http.StatusNotFound, "NotFoundException", fmt.Sprintf("%s '%s' does not exist", what, name)}
}

func noGraph(name string) error { return notFound("Graph", name) }
