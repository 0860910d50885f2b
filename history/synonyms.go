package history

import (
	"fmt"
	"strings"
)

// synonyms are the usual names that other programs give to our kinds of
// operation. To ignore them would pass a history whose reads were never judged.
var synonyms = map[string][]Kind{
	"read": {Get}, "fetch": {Get}, "lookup": {Get}, "load": {Get},
	"write": {Put}, "set": {Put}, "store": {Put}, "upsert": {Put},
	"del": {Delete}, "remove": {Delete}, "erase": {Delete}, "rm": {Delete},
	"compareandset": {CAS}, "compareandswap": {CAS},
	"setnx": {Create}, "putifabsent": {Create},

	"insert": {Put, Create}, "update": {Put, CAS}, "replace": {Put, CAS}, "add": {Append, Create},
	"select": {Get, Scan}, "query": {Get, Scan}, "list": {Get, Scan}, "range": {Get, Scan},
}

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// meaning returns the kind that a name stands for in another program's history.
// A name that could stand for two kinds is an error.
func meaning(name Kind) (Kind, error) {
	switch kinds := synonyms[separators.Replace(string(name))]; len(kinds) {
	case 0:
		return name, nil
	case 1:
		return kinds[0], nil
	default:
		return "", fmt.Errorf(`"op" is %q, which could be a %s or a %s; write the one that you mean`, name, kinds[0], kinds[1])
	}
}
