//go:build peers && linux

// Package links_test runs the generic and multiplayer links against real FlightGear.
package links_test

import (
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.MainIsolated(m) }
