package cpp

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A loop has a body of at most longestRound lines, and at least fewestRounds rounds.
const (
	longestRound = 32
	fewestRounds = 4
)

// numbered matches a number, or a plain string that has one, as its text before, digits and text after.
var numbered = regexp.MustCompile(`^(?:("[^\\%]*?)(\d{1,15})([^\d\\%]*")|()(\d{1,15})())$`)

// piece is a token of a line.
type piece struct {
	text string
	// Digits is empty unless a loop could count in the token.
	before, digits, after string
	number                int
}

func piecesOf(line string) (pieces []piece) {
	for _, text := range token.FindAllString(line, -1) {
		p := piece{text: text, before: text}
		if m := numbered.FindStringSubmatch(text); m != nil {
			p.before, p.digits, p.after = m[1]+m[4], m[2]+m[5], m[3]+m[6]
			p.number, _ = strconv.Atoi(p.digits)
		}
		pieces = append(pieces, p)
	}
	return pieces
}

// width is how many digits the piece's number is padded to.
func (p piece) width() int {
	if len(p.digits) > 1 && p.digits[0] == '0' {
		return len(p.digits)
	}
	return 0
}

// fold writes each run of lines that differ only in evenly spaced numbers as a loop, so that
// a thousand keys take three lines. counter names the loop's variable.
func fold(lines []string, counter string) (out []string) {
	pieces := make([][]piece, len(lines))
	for i, line := range lines {
		pieces[i] = piecesOf(line)
	}
	for at := 0; at < len(lines); {
		length, rounds, depth := 1, 1, 0
		for n := 1; n <= longestRound && at+n*fewestRounds <= len(lines) && depth >= 0; n++ {
			if line := lines[at+n-1]; opensBlock(line) {
				depth++
			} else if line == "}" {
				depth--
			}
			if r := countRounds(pieces[at:], n); depth == 0 && r >= fewestRounds && r*n > rounds*length {
				length, rounds = n, r
			}
		}
		if rounds == 1 {
			out = append(out, lines[at])
		} else {
			out = append(out, fmt.Sprintf("for (long %s = 0; %[1]s < %d; %[1]s++) {", counter, rounds))
			for i := at; i < at+length; i++ {
				out = append(out, counting(pieces[i], pieces[i+length], counter))
			}
			out = append(out, "}")
		}
		at += length * rounds
	}
	return out
}

// countRounds returns how many rounds of that length go on as the first two began.
func countRounds(lines [][]piece, length int) (rounds int) {
	for rounds = 1; (rounds+1)*length <= len(lines); rounds++ {
		for i := range length {
			first, second, line := lines[i], lines[length+i], lines[rounds*length+i]
			if len(line) != len(first) {
				return rounds
			}
			for j, p := range first {
				want := p.text
				if p.digits != "" {
					want = fmt.Sprintf("%s%0*d%s", p.before, p.width(), p.number+rounds*(second[j].number-p.number), p.after)
				}
				if line[j].text != want {
					return rounds
				}
			}
		}
	}
	return rounds
}

// counting writes a line of the first round, with the numbers that differ in the second as expressions.
func counting(first, second []piece, counter string) string {
	var line strings.Builder
	for i, p := range first {
		step := second[i].number - p.number
		sum := strings.TrimPrefix(strings.Replace(fmt.Sprintf("%d + %d * %s", p.number, step, counter), " 1 * ", " ", 1), "0 + ")
		switch {
		case step == 0:
			line.WriteString(p.text)
		case p.before == "":
			line.WriteString(sum)
		default:
			verb := strings.Replace(fmt.Sprintf("%%0%dld", p.width()), "%00", "%", 1)
			fmt.Fprintf(&line, "Text(%s%s%s, %s)", p.before, verb, p.after, sum)
		}
	}
	return line.String()
}
