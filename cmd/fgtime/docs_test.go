package main

import (
	"flag"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the tables of docs/properties.md")

func TestPropertyTablesAreCurrent(t *testing.T) {
	const page, marker = "../../docs/properties.md", "<!-- The rest is written by: go test ./cmd/fgtime -run PropertyTables -update -->\n"
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	head, tables, _ := strings.Cut(strings.ReplaceAll(string(text), "\r\n", "\n"), marker)
	switch want := fgtime(t, "", "props", "--format", "markdown").stdout; {
	case *update:
		if err := os.WriteFile(page, []byte(head+marker+want), 0o600); err != nil {
			t.Fatal(err)
		}
	case tables != want:
		t.Error("docs/properties.md is out of date: run this test with -update")
	}
}
