package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/tree"
)

// SignIn says how the credentials of an attached run reach a system that speaks HTTP.
type SignIn struct {
	At tree.Pos
	// Request, if given, trades {user} and {password} for a token. That is the reply's Field, or the whole reply.
	Request
	Field string `yaml:"field"`
	// Send has the headers that every other request then carries.
	Send Templates `yaml:"send"`
}

func (s *SignIn) check(f *File) error {
	switch {
	case s == nil:
		return nil
	case s.Redis != nil:
		return s.At.Errorf(`"sign-in:" is for HTTP; Redis is sent AUTH by itself`)
	case len(s.Send) == 0:
		return s.At.Errorf(`"sign-in:" needs "send:", with headers such as {Authorization: "Bearer {token}"}`)
	case s.Field != "" && !s.HTTP.Given():
		return s.At.Errorf(`"field:" goes with "http:"`)
	}
	if err := checkHeaderNames(s.At, s.Send); err != nil {
		return err
	}
	// The request must send the password, and may send the user.
	sent := []string{"password"}
	if slices.ContainsFunc(s.templates(), func(t Template) bool { return strings.Contains(t.String(), "{user") }) {
		sent = append(sent, "user")
	}
	names := slices.Concat(prefixed("user", encodings), prefixed("password", encodings), prefixed("token", encodings))
	for _, r := range f.Roles {
		if err := cmp.Or(s.Request.check(s.At, r.outside(f), r, sent), check(append(r.outside(f), names...), s.Send.all()...)); err != nil {
			return err
		}
	}
	return nil
}
