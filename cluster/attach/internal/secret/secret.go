// Package secret takes passwords and tokens out of text, however a server or a program has quoted them.
package secret

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
	"sync"
)

const (
	// mask stands where a secret was.
	mask = "[secret]"
	// telltale is how much of the start of a longer secret is hidden too, since a server may cut what it quotes.
	telltale = 12
	// leastFragment is the shortest part of a secret's encoding that is looked for. Less would match by chance.
	leastFragment = 8
)

// Hider is safe for concurrent use. Its zero value hides nothing.
type Hider struct {
	mu sync.RWMutex
	// forms has each secret as it is, and in base64 and hex.
	forms []string
	// starts is true for each byte that can begin a form, escaped or not.
	starts [256]bool
}

// Add makes the hider hide a secret from now on.
func (h *Hider) Add(secret string) {
	forms := []string{secret, hex.EncodeToString([]byte(secret))}
	for line := range strings.Lines(secret) { // a log is hidden line by line
		forms = append(forms, strings.TrimSpace(line))
	}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		forms = append(forms, encoding.EncodeToString([]byte(secret)))
		// Inside longer text a secret has one of three encodings, whose ends depend on what lies around it.
		for before := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, before), secret...))
			if from, to := (before*8+5)/6, (before+len(secret))*8/6; to-from >= leastFragment {
				forms = append(forms, encoded[from:to])
			}
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, form := range forms {
		if form != "" && !slices.Contains(h.forms, form) {
			h.forms = append(h.forms, form)
			for _, first := range []byte(form[:1] + escapeStarts) {
				h.starts[first] = true
			}
		}
	}
}

// Hide returns text with a mask in place of each secret.
func (h *Hider) Hide(text string) string {
	h.mu.RLock()
	defer h.mu.RUnlock()
	var hidden strings.Builder
	// text[:copied] is done with. Secrets that overlap share one mask.
	copied := 0
	for i := 0; i < len(text) && h.forms != nil; i++ {
		length := 0
		for form := 0; h.starts[text[i]] && form < len(h.forms); form++ {
			length = max(length, match(text[i:], h.forms[form]))
		}
		switch {
		case length > 0 && i >= copied:
			hidden.WriteString(text[copied:i] + mask)
			copied = i + length
		case length > 0:
			copied = max(copied, i+length)
		case strings.HasPrefix(text[i:], mask):
			i += len(mask) - 1
		}
	}
	if copied == 0 {
		return text
	}
	return hidden.String() + text[copied:]
}

// match returns how many bytes at the start of text spell a form, or at least the telltale start of it.
func match(text, form string) (length int) {
	if text[0] != form[0] && strings.IndexByte(escapeStarts, text[0]) < 0 {
		return 0
	}
	// A state says that so much of the text can be read as so much of the form.
	type state struct{ text, form int }
	var room [8]state
	for pending := room[:1]; len(pending) > 0; {
		at := pending[0]
		pending = slices.Delete(pending, 0, 1)
		if at.form >= min(len(form), telltale) {
			length = max(length, at.text)
		}
		for piece, width := range readings(text[at.text:]) {
			next := state{at.text + width, at.form + len(piece)}
			if strings.HasPrefix(form[at.form:], piece) && !slices.Contains(pending, next) {
				pending = append(pending, next)
			}
		}
	}
	return length
}
