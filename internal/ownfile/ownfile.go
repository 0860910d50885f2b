// Package ownfile keeps stalemate from replacing a file that it did not write.
//
// What stalemate writes for people ends in a seal: a comment with a checksum of the rest. Pick
// finds a name at which there is either nothing, or a file whose seal is whole. So a file that
// the user has edited is the user's too.
package ownfile

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const sealWords = "stalemate may replace this file while its checksum is"

// comments has the form of a comment for each extension that has one.
var comments = map[string]string{
	".yaml": "# %s", ".yml": "# %s", ".sh": "# %s", ".cc": "// %s", ".md": "<!-- %s -->", ".html": "<!-- %s -->", ".xml": "<!-- %s -->",
}

// marks tell the reports that have no seal: those whose format has no comments, and those of earlier releases.
var marks = map[string]*regexp.Regexp{
	".csv":  regexp.MustCompile(`\Ascenario,release,seed,op,`),
	".hlog": regexp.MustCompile(`\A#\[Histogram log format version 1\.3\]\n#\[StartTime: \d+ \(seconds since epoch\), \S+Z\]\n`),
	".html": regexp.MustCompile(`(?m)^<title>.* · stalemate</title>\n<style>`),
	".xml":  regexp.MustCompile(`<property name="made-by" value="stalemate `),
	".md":   regexp.MustCompile(`\A## .+: .+\n\n\d+ (held|violated|inconclusive|skipped|known bug|caught|measured|worse|better|same|fixed)\b`),
}

// Seal returns the text of a file with a seal at its end, if its format has comments.
func Seal(name string, text []byte) []byte {
	comment := comments[filepath.Ext(name)]
	if comment == "" {
		return text
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(bytes.Clone(text), '\n')
	}
	sum := sha256.Sum256(text)
	return fmt.Appendf(bytes.Clone(text), comment+"\n", fmt.Sprintf("%s %x", sealWords, sum[:4]))
}

// Pick returns name if a file may be written there. Otherwise it returns the first such name of NAME-2.EXT, NAME-3.EXT and so on.
func Pick(name string) string {
	extension := filepath.Ext(name)
	picked := name
	for n := 2; isUsers(picked); n++ {
		picked = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, extension), n, extension)
	}
	return picked
}

func isUsers(name string) bool {
	info, err := os.Lstat(name)
	if err != nil { // nothing is there, or the write will say what is wrong
		return false
	} else if !info.Mode().IsRegular() {
		return true
	}
	text, err := os.ReadFile(name)
	if err != nil {
		return true
	}
	if seal := bytes.LastIndex(text, []byte(sealWords)); seal >= 0 {
		body := text[:bytes.LastIndexByte(text[:seal], '\n')+1]
		return !bytes.Equal(Seal(name, body), text)
	}
	mark := marks[filepath.Ext(name)]
	return mark == nil || !mark.Match(text)
}
