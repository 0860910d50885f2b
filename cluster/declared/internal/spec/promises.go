package spec

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/internal/duration"
	"github.com/stalemate-dev/stalemate/internal/tree"
)

// The promises that a scenario may change under "cluster:".
const (
	SurviveKill     = "survive-kill"
	SurvivePowerCut = "survive-power-cut"
)

// Promises are the strongest possible, unless the file weakens them.
type Promises struct {
	At              tree.Pos
	SurviveKill     Age `yaml:"survive-kill"`
	SurvivePowerCut Age `yaml:"survive-power-cut"`
	// MayBeStale has a bound for each such role, or 0 if there is none.
	MayBeStale map[string]time.Duration `yaml:"may-be-stale"`
	// Isolation is the level of the verb txn. It is a template, since a setting often chooses the level.
	Isolation Template `yaml:"isolation"`
}

// Age is how long before a fault a write must have been acknowledged to survive it.
type Age time.Duration

// Never is the Age that no write reaches.
const Never Age = math.MaxInt64

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Age) UnmarshalText(text []byte) error {
	switch word := strings.ToLower(strings.TrimSpace(string(text))); word {
	case "all":
		*a = 0
	case "none":
		*a = Never
	default:
		age, err := duration.Parse(word)
		*a = Age(age)
		if err != nil || age < 0 {
			return fmt.Errorf("%.40q does not say which writes survive; write all, none, or the age from which they do, such as 2s", text)
		}
	}
	return nil
}

func (p *Promises) check(f *File) error {
	bounds := map[string]time.Duration{}
	for _, role := range sortedKeys(p.MayBeStale) {
		if err := among(p.At, "role", f.Roles.Names(), Name(role)); err != nil {
			return err
		}
		bounds[strings.ToLower(role)] = p.MayBeStale[role]
	}
	p.MayBeStale = bounds
	return check(f.common(), p.Isolation)
}
