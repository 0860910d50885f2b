package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
)

var errRejected = errors.New("the credentials were rejected")

// session is the token that one node has given. Each node has its own, since it may know no other's.
type session struct {
	turn  *semaphore.Weighted
	token string
}

// sendSignedIn sends an HTTP request with the site's credentials, in the way that the file says.
func (c *Client) sendSignedIn(ctx context.Context, t Target, r spec.Request, with operands) (response, error) {
	how := c.file.Client.SignIn
	switch {
	case how == nil || c.site.Password+c.site.Token == "":
		return c.sendHTTP(ctx, t.Address(r.Port), r, with, c.site.SignIn)
	case !how.HTTP.Given() || c.site.Token != "":
		return c.sendHTTP(ctx, t.Address(r.Port), r, with, c.signedWith(t, c.site.Token))
	}
	// A token may expire, or be lost in a restart. A request that got 401 had no effect, so it is safe to send again.
	for expired := ""; ; {
		token, err := c.token(ctx, t, expired)
		if err != nil {
			return response{}, unsentError{err}
		}
		got, err := c.sendHTTP(ctx, t.Address(r.Port), r, with, c.signedWith(t, token))
		if got.status != http.StatusUnauthorized || expired != "" {
			return got, err
		}
		expired = token
	}
}

func (c *Client) credentials(t Target, token string) operands {
	return operands{node: t.Values, credentials: spec.Values{"user": c.site.User, "password": c.site.Password, "token": token}}
}

func (c *Client) signedWith(t Target, token string) func(http.Header) {
	return func(header http.Header) {
		for name, value := range c.file.Client.SignIn.Send {
			header.Set(name, value.Fill(c.credentials(t, token).get))
		}
	}
}

// token returns a node's token. It signs in if there is none, or only the one that has expired.
func (c *Client) token(ctx context.Context, t Target, expired string) (token string, err error) {
	stored, _ := c.sessions.LoadOrStore(t.Name, &session{turn: semaphore.NewWeighted(1)})
	s := stored.(*session)
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer s.turn.Release(1)
	if s.token == "" || s.token == expired {
		s.token, err = c.signIn(ctx, t)
	}
	return s.token, err
}

func (c *Client) signIn(ctx context.Context, t Target) (token string, err error) {
	how := c.file.Client.SignIn
	got, err := c.sendHTTP(ctx, t.Address(how.Port), how.Request, c.credentials(t, ""), func(http.Header) {})
	busy := got.status == http.StatusRequestTimeout || got.status == http.StatusTooManyRequests
	switch {
	case err != nil:
		return "", fmt.Errorf("signing in: %w", err)
	case got.status/100 == 4 && !busy:
		return "", fmt.Errorf("%w: %s", errRejected, quote(c.site, got.String()))
	case got.failed:
		return "", fmt.Errorf("signing in: %s", quote(c.site, got.String()))
	}
	token, found := got.meets(spec.Condition{Field: how.Field}, true)
	if token = strings.TrimSpace(token); !found || token == "" { // the reply is not quoted, since the token may be elsewhere in it
		return "", how.At.Errorf(`signing in: the reply has no token where "field:" says`)
	}
	c.site.AddSecret(token)
	return token, nil
}
