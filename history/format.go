package history

// The formats of a history. A reader of an earlier format would misjudge a history of a later one.
const (
	format2 = 2
	// AuditedFormat is the format that a Recorder writes. It adds the audit, and the causes of failures.
	AuditedFormat = 3
)

// raisedFormatLine is how release ac5cd76 raised the format in a stream whose header it could not rewrite.
const raisedFormatLine = `{"format":2}`

// knowsFormat2 reports whether the fields of format 2 have their meaning here. Another
// program's history of format 1 may use the same names for fields of its own.
func (d *decoder) knowsFormat2() bool { return d.recorded || d.h.Header.Format >= format2 }
