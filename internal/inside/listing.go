package inside

import (
	"encoding/binary"
	"strconv"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/values"
)

// listing is what a scan found. It is only copied while the scan is timed, and verified afterwards.
type listing struct {
	// raw has keys and values in turn, and ends has where each ends.
	raw, encoded []byte
	ends         []int
}

func (l *listing) reset() { l.raw, l.ends = l.raw[:0], l.ends[:0] }

func (l *listing) add(key, value []byte) {
	l.ends = append(l.ends, len(l.raw)+len(key), len(l.raw)+len(key)+len(value))
	l.raw = append(append(l.raw, key...), value...)
}

// encode returns the first count keys, each with its value as the history has it. They are all
// the keys, unless those do not fit in a record.
func (l *listing) encode(reader *values.Reader) (text string, count int, whole bool) {
	l.encoded = l.encoded[:0]
	var digits [20]byte
	for from := 0; 2*count < len(l.ends); count++ {
		key, value := l.raw[from:l.ends[2*count]], l.raw[l.ends[2*count]:l.ends[2*count+1]]
		if number, _, intact := reader.Read(value); intact {
			value = strconv.AppendInt(digits[:0], number, 10)
		} else {
			value = []byte(values.Strip(string(value)))
		}
		longer := appendField(appendField(l.encoded, key), value)
		if len(longer) > maxListing {
			return string(l.encoded), count, false
		}
		l.encoded, from = longer, l.ends[2*count+1]
	}
	return string(l.encoded), count, true
}

func appendField(buf, field []byte) []byte {
	return append(binary.BigEndian.AppendUint16(buf, uint16(len(field))), field...)
}

// Items returns what a scan found, given the text of its record.
func Items(text string) []history.Item {
	var fields []string
	for text != "" {
		end := 2 + int(text[0])<<8 + int(text[1])
		fields, text = append(fields, text[2:end]), text[end:]
	}
	items := make([]history.Item, len(fields)/2)
	for i := range items {
		items[i] = history.Item{Key: fields[2*i], Value: &fields[2*i+1]}
	}
	return items
}
