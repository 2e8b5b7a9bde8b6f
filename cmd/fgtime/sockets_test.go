package main

import (
	"os"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.WithOwnSockets(m)) }
