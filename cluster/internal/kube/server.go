package kube

import (
	"context"
	"errors"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
	apiversion "k8s.io/apimachinery/pkg/version"
)

// Version returns the release of the API server.
func (c *Client) Version(ctx context.Context) (*version.Version, error) {
	info, err := call[apiversion.Info](ctx, c.rest.Get().AbsPath("/version"))
	if err != nil {
		return nil, err
	}
	return version.ParseGeneric(info.GitVersion)
}

// Now returns the time by the API server's clock, rounded down to a second. Only that can be set
// against the times in its objects.
func (c *Client) Now(ctx context.Context) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.rest.Get().AbsPath("/version").URL().String(), nil)
	if err != nil {
		return time.Time{}, err
	}
	reply, err := c.rest.Client.Do(request)
	if err != nil {
		return time.Time{}, err
	}
	defer reply.Body.Close()
	now, err := http.ParseTime(reply.Header.Get("Date"))
	if err != nil {
		return now, errors.New("the API server does not say what time it is")
	}
	return now, nil
}
