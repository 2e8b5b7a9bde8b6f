package uplot

import (
	"strings"
	"testing"
)

func TestVersionIsThatOfTheScript(t *testing.T) {
	if banner, _, _ := strings.Cut(JS, "\n"); !strings.Contains(banner, "(v"+Version+")") {
		t.Errorf("the script starts with %q, but Version is %s", banner, Version)
	}
}

func TestFilesCanBeInlined(t *testing.T) {
	for _, end := range []string{"</script", "</style", "<!--"} {
		if strings.Contains(strings.ToLower(JS+CSS+License), end) {
			t.Errorf("%q would break a page that inlines the files", end)
		}
	}
}
