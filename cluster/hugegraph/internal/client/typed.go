package client

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"time"
)

// longProperty grows with each write, and is the field of a range index.
const longProperty = reserved + "long"

// typedFields are what a typed: vertex has beside its value. Each follows from
// the value's number, so a read can tell whether it came back as it was written.
var typedFields = []struct {
	property
	json func(n int64) string
}{
	{property{longProperty, "LONG", ""}, func(n int64) string { return strconv.FormatInt(n, 10) }},
	{property{reserved + "int", "INT", ""}, func(n int64) string { return strconv.FormatInt(-n%1e9, 10) }},
	{property{reserved + "double", "DOUBLE", ""}, func(n int64) string { return fmt.Sprintf("%d.25", n) }},
	{property{reserved + "boolean", "BOOLEAN", ""}, func(n int64) string { return strconv.FormatBool(n%2 == 0) }},
	{property{reserved + "uuid", "UUID", ""}, func(n int64) string { return fmt.Sprintf(`"00000000-0000-4000-8000-%012x"`, n) }},
	{property{reserved + "blob", "BLOB", ""}, func(n int64) string {
		return strconv.Quote(base64.StdEncoding.EncodeToString([]byte{0, byte(n), 0xff}))
	}},
	// Noon exists in every time zone, whatever its clocks do at night.
	{property{reserved + "date", "DATE", ""}, func(n int64) string {
		return time.Date(2020, time.January, 1+int(n%3650), 12, 0, 0, 0, time.UTC).Format(`"2006-01-02 15:04:05.000"`)
	}},
	{property{reserved + "list", "LONG", "LIST"}, func(n int64) string { return fmt.Sprintf("[%d,0,%d]", n, n) }},
}

func typedProperties() (all []property) {
	for _, field := range typedFields {
		all = append(all, field.property)
	}
	return all
}

func numberOf(value string) int64 {
	n, _ := strconv.ParseInt(unpadded(value), 10, 64)
	return n
}

func addTyped(to properties, value string) {
	for _, field := range typedFields {
		to[field.name] = json.RawMessage(field.json(numberOf(value)))
	}
}

// typedDamage describes the first property that does not go with the value, if any.
// Added to the value, it makes one that nothing wrote, which is a phantom read.
func typedDamage(read properties, value string) string {
	for _, field := range typedFields {
		var got, want any
		_, _ = json.Unmarshal(read[field.name], &got), json.Unmarshal([]byte(field.json(numberOf(value))), &want)
		if !reflect.DeepEqual(got, want) {
			return fmt.Sprintf(" with %s=%.40s", field.name, read[field.name])
		}
	}
	return ""
}
