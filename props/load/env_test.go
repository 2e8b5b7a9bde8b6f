package load_test

import (
	"testing"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
)

func TestAFlagsVariableSetsOnlyTheSettingDeclaredLast(t *testing.T) {
	tree := props.New()
	first := props.Declare[int](tree, props.Spec{Path: "/session/count", Access: props.Startup, Flag: "record"})
	last := props.Declare[string](tree, props.Spec{Path: "/game/file", Access: props.Startup, Flag: "record"})
	t.Setenv("FGTIME_RECORD", "game.tics")
	if _, err := load.Into(tree, load.Sources{Env: true}); err != nil || first.Get() != 0 || last.Get() != "game.tics" {
		t.Errorf("got %d and %q, %v", first.Get(), last.Get(), err)
	}
}
