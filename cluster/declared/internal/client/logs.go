package client

import (
	"bytes"
	"io"
	"os"
	"strings"
)

// errorLog is a driver's standard error. It writes whole lines, since a secret may arrive in
// two pieces, and blames a driver that floods it.
type errorLog struct {
	driver *driver
	file   *os.File
	room   int
	// partial is the line that has not ended yet.
	partial []byte
}

func (l *errorLog) Write(data []byte) (int, error) {
	l.room -= len(data)
	if l.room < 0 {
		l.driver.blame(errFlood)
		return 0, errFlood
	}
	whole := bytes.LastIndexByte(data, '\n') + 1
	var err error
	if whole > 0 {
		l.partial = append(l.partial, data[:whole]...)
		err = l.flush()
	}
	l.partial = append(l.partial, data[whole:]...)
	return len(data), err
}

func (l *errorLog) flush() error {
	_, err := l.file.WriteString(l.driver.site.Redact(string(l.partial)))
	l.partial = l.partial[:0]
	return err
}

func (l *errorLog) close() {
	_ = l.flush() // nothing depends on the log
	l.file.Close()
}

// LastLines returns the end of a log, on one line. It leaves out the bytes before from.
func LastLines(file string, from int64) string {
	const mostBytes, mostLines = 1500, 3
	f, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer f.Close()
	size, _ := f.Seek(0, io.SeekEnd)
	end, _ := io.ReadAll(io.NewSectionReader(f, max(from, size-mostBytes), mostBytes))
	var lines []string
	for line := range strings.Lines(strings.ToValidUTF8(string(end), "")) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-mostLines):], " | ")
}
