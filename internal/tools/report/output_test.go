package report

import (
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestBrief(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0: "0 ns", 999: "999 ns", -1500: "-1.5 µs", 999_960: "1 ms",
		16666667: "16.67 ms", time.Hour: "3600 s", 36 * time.Hour: "36 h",
	} {
		if got := brief(d); got != want {
			t.Errorf("brief(%d) = %q, want %q", d, got, want)
		}
	}
}

func TestNamesAndCellsStayText(t *testing.T) {
	const markup = "</title><img src=x>\x1b[2J"
	r, err := Read(t.Context(), Source{markup, strings.NewReader("frame,late_ns\n0,5\n1," + markup + "\n")})
	if err != nil {
		t.Fatal(err)
	}
	var text, page strings.Builder
	if err := r.WriteText(&text); err != nil || strings.Contains(text.String(), "\x1b") ||
		strings.Count(text.String(), `<img src=x>\x1b`) != 2 {
		t.Errorf("%q, %v", text.String(), err)
	}
	if err := r.WriteHTML(&page); err != nil || strings.Contains(page.String(), "<img") ||
		strings.Count(page.String(), "&lt;img") != 3 {
		t.Errorf("markup got into the page: %v", err)
	}
}

func TestPageIsWholeAndBounded(t *testing.T) {
	var page strings.Builder
	if err := read(t, (&run{frames: 32 * maxPoints}).text()).WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	if outside := regexp.MustCompile(`<link|\ssrc=|url\(|@import|href="[^#]`).FindString(page.String()); outside != "" {
		t.Errorf("the page needs something else: %s", outside)
	}
	if plots := strings.Count(page.String(), "<figure"); plots != 3 || page.Len() > 250<<10 {
		t.Errorf("%d plots in %d bytes", plots, page.Len())
	}
}
