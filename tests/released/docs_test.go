//go:build peers

package released_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
}

// matching returns the files below source that match any of the patterns, by their paths from there.
func matching(t *testing.T, source string, patterns ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, pattern := range patterns {
		paths, err := filepath.Glob(filepath.Join(source, pattern))
		if err != nil || len(paths) == 0 {
			t.Fatalf("the release has no %s: %v", pattern, err)
		}
		for _, path := range paths {
			files[path[len(source)+1:]] = read(t, path)
		}
	}
	return files
}

func pages(t *testing.T, source string) map[string]string {
	return matching(t, source, "README.md", "docs/*.md")
}

func TestASavedCopyOfEachSetUpLoads(t *testing.T) {
	for name, text := range matching(t, rig.ReleasedSource(t), "configs/*.yaml") {
		t.Run(name, func(t *testing.T) { expectSettings(t, []byte(text), settingsIn(t, []byte(text))) })
	}
}

var goBlock = regexp.MustCompile("(?s)```go\n(.*?)```")

// The examples go into a module of their own, which uses today's code as docs/install.md says.
func TestTheGoExamplesStillWork(t *testing.T) {
	source, module := rig.ReleasedSource(t), t.TempDir()
	for path, text := range matching(t, source, "examples/*/*.go", "*/example_test.go", "*/*/example_test.go") {
		write(t, filepath.Join(module, path), text)
	}
	fragments, count := string(stored(t, "scaffold.go.txt")), 0
	for page, text := range pages(t, source) {
		for _, block := range goBlock.FindAllStringSubmatchIndex(text, -1) {
			line := strings.Count(text[:block[2]], "\n") + 1
			fragments += complete(t, fmt.Sprintf("//line %s:%d\n%s", page, line, text[block[2]:block[3]]))
			count++
		}
	}
	if count != 10 {
		t.Errorf("found %d of the docs' 10 fragments", count)
	}
	write(t, filepath.Join(module, "docs", "docs.go"), fragments)
	write(t, filepath.Join(module, "go.mod"), "module example.com/user\n\ngo 1.26\n")
	for _, args := range [][]string{
		{"work", "init", ".", rig.Root(t)},
		{"test", "./..."}, // This compiles every package, and checks what each Example prints.
		{"run", "./examples/engine", "--listen", "localhost:0", "--sim-sec", "0.1"},
	} {
		cmd := exec.Command("go", args...)
		cmd.Dir = module
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
	}
}

// complete turns a fragment into declarations. Statements go into a function that uses each variable that they declare.
func complete(t *testing.T, fragment string) string {
	t.Helper()
	if strings.Contains(fragment, "\nfunc ") {
		return fragment
	}
	body := strings.NewReplacer("{ ... }", "{ return err }", "\t...\n", "\t_ = err\n").Replace(fragment)
	file, err := parser.ParseFile(token.NewFileSet(), "", "package docs\nfunc _() {\n"+body+"}", 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, statement := range file.Decls[0].(*ast.FuncDecl).Body.List {
		if assignment, ok := statement.(*ast.AssignStmt); ok && assignment.Tok == token.DEFINE {
			for _, name := range assignment.Lhs {
				body += fmt.Sprintf("_ = %s\n", name)
			}
		}
	}
	return "func _() error {\n" + body + "return nil\n}\n"
}
