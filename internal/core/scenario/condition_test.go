package scenario

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
)

var startValues = map[string]props.Value{
	"/h": props.Of(2.5), "/n": props.Of(3), "/on": props.Of(true), "/zero": props.Of(0), "/mode": props.Of("climb"),
	"/typed": props.Untyped("1.5"), "/nan": props.Of(math.NaN()),
}

// bindAll makes signals of the uses, with those of startValues that they name.
func bindAll(t testing.TB, uses ...*use) {
	t.Helper()
	tree, table := props.New(), signals.NewTable(nil)
	for path, v := range startValues {
		if err := tree.Set(path, v); err != nil {
			t.Fatal(err)
		}
	}
	for _, u := range uses {
		n, err := tree.Make(u.path)
		if err == nil {
			u.signal, err = table.Input(signals.Port{Node: n})
		}
		if err != nil {
			t.Skip(err)
		}
	}
}

func judge(t testing.TB, text string) (bool, error) {
	t.Helper()
	c, err := compile(text, "s:1")
	if err != nil {
		return false, err
	}
	var uses []*use
	for _, o := range c.operands {
		uses = append(uses, &o.use)
	}
	bindAll(t, uses...)
	return c.holds(12.5)
}

var conditions = map[string]bool{
	`getprop("/h") > 2 && getprop('h') < 3`: true,
	`getprop("/n") == 3.0`:                  true,
	`getprop("/n") / 2 == 1.5`:              true,
	`int(getprop("/n")) % 2 == 1`:           true,
	`getprop("/n") in [1, 3]`:               true,
	`abs(getprop("/h") - 3) <= 0.5`:         true,
	`1 < getprop("/h") < 2`:                 false,
	`1 < getprop("/h") < 3`:                 true,
	`getprop("/on")`:                        true,
	`(getprop("/zero"))`:                    false,
	`getprop("/on") == 1`:                   true,
	`true == getprop("/n")`:                 true,
	`not getprop("/zero") and time == 12.5`: true,
	`getprop("/on") ? time < 1 : true`:      false,
	`getprop("/mode") == "climb"`:           true,
	`getprop("/mode") in ["a", "climb"]`:    true,
	`getprop("/mode") not in ["climb"]`:     false,
	`getprop("/mode") startsWith "cl"`:      true,
	`string(getprop("/mode")) > "a"`:        true,
	`getprop("/typed") * 2 == 3`:            true,
	`getprop("/nan") < 160`:                 false,
}

func TestConditionsReadEachPropertyAsItsPlaceSuggests(t *testing.T) {
	for text, want := range conditions {
		if got, err := judge(t, text); got != want || err != nil {
			t.Errorf("%s gave %v, %v", text, got, err)
		}
	}
}

func TestAConditionThatCannotBeJudgedSaysWhy(t *testing.T) {
	if _, err := judge(t, `getprop("/none") < 1`); !errors.Is(err, errNoValue) {
		t.Errorf("a property without a value gave %v", err)
	}
	for text, want := range map[string]string{
		`getprop("/mode") < 1`: "/mode holds text", `1 % int(getprop("/zero")) == 0`: "divide by zero",
	} {
		if holds, err := judge(t, text); holds || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, %v", text, holds, err)
		}
	}
}

func FuzzCondition(f *testing.F) {
	for text := range conditions {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if holds, err := judge(t, text); holds && err != nil {
			t.Errorf("it holds in spite of %v", err)
		}
	})
}

// BenchmarkCondition has the cost of a check in each step, beside that of the same comparison in Go.
func BenchmarkCondition(b *testing.B) {
	c, err := compile(`getprop("/h") < 160`, "s:1")
	if err != nil {
		b.Fatal(err)
	}
	bindAll(b, &c.operands[0].use)
	for name, holds := range map[string]func() bool{
		"go":   func() bool { return c.operands[0].signal.Value().Float() < 160 },
		"expr": func() bool { holds, _ := c.holds(0); return holds },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if !holds() {
					b.Fatal("it does not hold")
				}
			}
		})
	}
}
