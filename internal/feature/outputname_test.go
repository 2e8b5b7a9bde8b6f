package feature

import (
	"os"
	"testing"
	"time"
)

func TestOutputNames(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"left.csv", "old-20260102T030405Z", "old-20260102T030405Z-2"} {
		if err := os.WriteFile(name, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	now := time.Date(2026, 1, 2, 4, 4, 5, 0, time.FixedZone("CET", 3600))
	for _, c := range []struct{ pattern, member, want string }{
		{"a/{member}-{time}.csv", "pc:7946", "a/pc-7946-20260102T030405Z.csv"},
		{"{Member}.csv", "left", "left.csv"},
		{"{member}/x", "../{time} ü", "-.--time--ü/x"},
		{"{member}-{time}", "old", "old-20260102T030405Z-3"},
		{"{other}", "left", "{other}"},
	} {
		if got := OutputName(c.pattern, c.member, now); got != c.want {
			t.Errorf("%q for %q gives %q, want %q", c.pattern, c.member, got, c.want)
		}
	}
}
