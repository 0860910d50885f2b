package client

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/history"
)

// operands fills in the placeholders of one request.
type operands struct {
	node spec.Values
	op   history.Op
	// args has the words of a verb of the file's own, by name.
	args spec.Values
	// credentials has "user", "password" and "token", for signing in.
	credentials spec.Values
}

func (o operands) get(name string) string {
	operand, encoding, _ := strings.Cut(name, ".")
	text, isArgument := o.args[operand]
	switch {
	case isArgument:
	case operand == "key":
		text = o.op.Key
	case operand == "value":
		text = *cmp.Or(o.op.Value, new(""))
	case operand == "from":
		text = *cmp.Or(o.op.From, new(""))
	case operand == "user", operand == "password", operand == "token":
		text = o.credentials[operand]
	default:
		return o.node[name]
	}
	switch encoding {
	case "base64":
		return base64.StdEncoding.EncodeToString([]byte(text))
	case "hex":
		return hex.EncodeToString([]byte(text))
	case "url":
		return escapeURL(text)
	}
	return text
}

func (o operands) inURL(name string) string {
	return escapeURL(o.get(strings.TrimSuffix(name, ".url")))
}

func (o operands) inJSON(name string) string {
	quoted, _ := json.Marshal(o.get(name))
	return string(quoted[1 : len(quoted)-1])
}

// escapeURL is right in a path and in a query. A server would resolve a bare "." or "..".
func escapeURL(text string) string {
	if strings.Trim(text, ".") == "" {
		return strings.Repeat("%2E", len(text))
	}
	return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
}
