package client

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/history"
)

// maxExcerpt is how much of a reply an error quotes.
const maxExcerpt = 350

// response is what a node answered, in any protocol.
type response struct {
	// status is HTTP's, or 0.
	status int
	// failed is a status other than 2xx, a Redis error, or a command that did not exit with 0.
	failed bool
	null   bool
	text   string
}

// String has all of the text, so it must pass through quote.
func (r response) String() string {
	text := strings.TrimSpace(r.text)
	if r.null {
		text = "nil"
	}
	if r.status != 0 {
		return strings.TrimSpace(fmt.Sprintf("%d %s", r.status, text))
	}
	return text
}

// quote readies text from a node or a program for an error. Only it and quoteEnd cut
// text short, since a secret that is cut in two can no longer be found.
func quote(site *cluster.Site, text string) string {
	if text = strings.TrimSpace(site.Redact(text)); len(text) > maxExcerpt {
		return strings.ToValidUTF8(text[:maxExcerpt], "") + "..."
	}
	return text
}

// quoteEnd is quote for a program's output, whose cause comes last, as in a traceback. It gives one line.
func quoteEnd(site *cluster.Site, text string) string {
	if text = strings.Join(strings.Fields(site.Redact(text)), " "); len(text) > maxExcerpt {
		return "..." + strings.ToValidUTF8(text[len(text)-maxExcerpt:], "")
	}
	return text
}

// rejectsCredentials reports whether the response is how HTTP or Redis says that.
func (r response) rejectsCredentials() bool {
	word, _, _ := strings.Cut(r.text, " ")
	return r.status == http.StatusUnauthorized || r.status == http.StatusForbidden ||
		r.status == 0 && r.failed && slices.Contains([]string{"NOAUTH", "WRONGPASS", "NOPERM"}, word)
}

// meaning applies the first of the replies that matches.
func (r response) meaning(replies []spec.Reply, kind history.Kind) cluster.Reply {
	// 202 says that the work may be done later, or never. So like an error, it is a success only for a reply that names it.
	r.failed = r.failed || r.status == http.StatusAccepted
	for _, reply := range replies {
		part, matches := r.meets(reply.Condition, reply.Outcome == history.OK)
		switch {
		case !matches:
		case reply.Outcome != history.OK:
			return cluster.Reply{Outcome: reply.Outcome, Error: r.String()}
		case kind != history.Get || reply.Absent:
			return cluster.Reply{Outcome: history.OK}
		default:
			value, err := decode(part, reply.Decode)
			if err != nil {
				return cluster.Reply{Outcome: history.Unknown, Error: fmt.Sprintf("the value is not %s: %s", reply.Decode, r)}
			}
			return cluster.Reply{Outcome: history.OK, Value: &value}
		}
	}
	if r.rejectsCredentials() {
		return cluster.Reply{Outcome: history.Unknown, Error: r.String(), Rejected: true}
	}
	return cluster.Reply{Outcome: history.Unknown, Error: "a reply that the system file does not list: " + r.String()}
}

// meets returns the part of the response that the condition describes. Where it would mean
// success, an error or a nil meets only a condition that asks for one.
func (r response) meets(c spec.Condition, success bool) (part string, ok bool) {
	switch {
	case c.Status != nil && !slices.Contains(c.Status, r.status),
		c.Error != "" && (!r.failed || !strings.HasPrefix(r.text, c.Error)),
		success && r.failed && c.Status == nil && c.Error == "":
		return "", false
	}
	part, null := r.text, r.null
	if c.Field != "" {
		if part, null, ok = field(r.text, c.Field); !ok {
			return "", false
		}
	}
	if null != c.Nil && (c.Nil || success || c.Field != "") {
		return "", false
	}
	return part, strings.Contains(part, c.Contains) && (c.Equals == nil || strings.TrimSpace(part) == *c.Equals)
}

// field follows a path of names and indexes, with dots between them, into JSON.
func field(text, path string) (part string, null, ok bool) {
	at := json.RawMessage(text)
	for name := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		var array []json.RawMessage
		if json.Unmarshal(at, &object) == nil {
			at, ok = object[name]
		} else if i, err := strconv.Atoi(name); err == nil && json.Unmarshal(at, &array) == nil && i >= 0 && i < len(array) {
			at, ok = array[i], true
		} else {
			ok = false
		}
		if !ok {
			return "", false, false
		}
	}
	if json.Unmarshal(at, &part) != nil {
		part = string(at)
	}
	return part, string(at) == "null", true
}

func decode(text string, encoding spec.Name) (string, error) {
	var data []byte
	var err error
	switch encoding {
	case "base64":
		data, err = base64.StdEncoding.DecodeString(text)
	case "hex":
		data, err = hex.DecodeString(strings.TrimSpace(text))
	default:
		return text, nil
	}
	return string(data), err
}
