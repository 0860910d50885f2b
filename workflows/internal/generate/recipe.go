package generate

import (
	"math/rand/v2"
)

// Recipe is the choices that made a case. Any recipe gives a case that keeps to the space's rules, since
// a choice that does not fit is passed over. So one can be varied freely, or kept for a later release.
type Recipe struct {
	// Theme is the index of the case's theme.
	Theme   int      `json:"theme"`
	Options []string `json:"options"`
	// Words draws the case's words, and the moves that its races have.
	Words Draws    `json:"words"`
	Moves []Choice `json:"moves"`
}

// Choice is one move of a recipe, or a race if Move is empty.
type Choice struct {
	Move  string `json:"move"`
	Draws Draws  `json:"draws"`
}

// Draws is the state of a random generator.
type Draws []byte

func drawsOf(source *rand.PCG) Draws {
	state, _ := source.MarshalBinary() // it cannot fail
	return state
}

func newDraws(random *rand.Rand) Draws { return drawsOf(rand.NewPCG(random.Uint64(), random.Uint64())) }
