package words

import "testing"

func TestPrintableEscapesOnlyWhatCannotBeSeen(t *testing.T) {
	for text, want := range map[string]string{
		`it's "é" in C:\new`: `it's "é" in C:\new`,
		"a\r\n\tb":           `a\r\n\tb`,
		"\x1b[2J\u009b":      `\x1b[2J\u009b`,
		"left\u202eright":    `left\u202eright`,
		"\x9b":               "\ufffd",
	} {
		if got := Printable(text); got != want {
			t.Errorf("%q is printed as %q, want %q", text, got, want)
		}
	}
}

func TestNearest(t *testing.T) {
	names := []string{"Height", "weight", "speed"}
	for typed, want := range map[string]string{
		"HEIGHT": "Height", "wieght": "weight", "eight": "Height", "sped": "speed", "sp": "", "": "",
	} {
		if got := Nearest(typed, names, 2); got != want {
			t.Errorf("%q is nearest to %q, want %q", typed, got, want)
		}
	}
}
