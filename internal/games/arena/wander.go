package arena

import (
	"math/rand/v2"

	"github.com/fgtime/fgtime/lockstep/doom"
)

// Wanderer returns the endless commands of a player who has no script. A seed always
// gives the same ones.
func Wanderer(seed uint64) func() doom.Command {
	random := rand.NewPCG(seed, 0)
	var builder doom.Builder
	var controls doom.Controls
	hold := uint64(0)
	return func() doom.Command {
		if hold == 0 {
			bits := random.Uint64()
			controls = doom.Controls{
				Forward: bits&3 != 0, Left: bits&4 != 0, Right: bits&8 != 0, Run: bits&16 != 0, Attack: bits&32 != 0,
			}
			hold = 5 + bits>>60
		}
		hold--
		return builder.Build(controls)
	}
}
