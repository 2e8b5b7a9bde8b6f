package lockstep

import (
	"iter"
	"math/bits"
	"strconv"
	"strings"
)

// MaxPlayers is the most players that a game can have.
const MaxPlayers = 8

// A Set holds players: bit 0 stands for player 1.
type Set uint8

// Has reports whether the player, numbered from 1, is in the set.
func (s Set) Has(player int) bool { return player >= 1 && s&only(player-1) != 0 }

func (s Set) size() int { return bits.OnesCount8(uint8(s)) }

// String lists the players' numbers, as in "2,4".
func (s Set) String() string {
	var numbers []string
	for index := range s.indexes() {
		numbers = append(numbers, strconv.Itoa(index+1))
	}
	return strings.Join(numbers, ",")
}

// only returns the set of one player. Inside this package players go by index, which is their number less one.
func only(index int) Set { return 1 << index }

func everyone(players int) Set { return Set(uint(1)<<players - 1) }

func (s Set) holds(index int) bool { return s&only(index) != 0 }

func (s Set) indexes() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := s; rest != 0; rest &= rest - 1 {
			if !yield(bits.TrailingZeros8(uint8(rest))) {
				return
			}
		}
	}
}
