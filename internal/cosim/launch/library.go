package launch

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/clients"
	"github.com/fgtime/fgtime/internal/base/cc"
)

const libraryName = "libfgtime-preload.so"

//go:embed preload
var preloadSource embed.FS

// compilerFlags are also in packaging/release.
var compilerFlags = []string{"-std=gnu11", "-fvisibility=hidden", "-pthread"}

// libraryFor returns the library to preload into a program, or why none can be.
func libraryFor(program string) (string, error) {
	if runtime.GOOS != "linux" {
		return "", errors.New("clocks can be replaced only on Linux")
	}
	if err := checkProgram(program); err != nil {
		return "", err
	}
	if self, err := os.Executable(); err == nil {
		// A release's library does not load on a C library older than its builder's.
		if beside := filepath.Join(filepath.Dir(self), libraryName); checkLoads(beside) == nil {
			return beside, nil
		}
	}
	library, err := cachedLibrary()
	if err == nil {
		err = checkLoads(library)
	}
	if err != nil {
		return "", err
	}
	return library, nil
}

// checkProgram refuses a program that would not use the library. A script is judged by its interpreter.
func checkProgram(program string) error {
	file, err := elf.Open(program)
	if err != nil {
		program = interpreterOf(program)
		file, err = elf.Open(program)
	}
	if err != nil {
		return nil // A shell runs it, or starting it will fail.
	}
	defer file.Close()
	native := map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[runtime.GOARCH]
	_, notGo := buildinfo.ReadFile(program)
	info, err := os.Stat(program)
	switch {
	case err != nil:
		return err
	case !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }):
		return errors.New("it is linked statically")
	case notGo == nil:
		return errors.New("a Go program does not ask the C library for the time")
	case file.Machine != native || file.Class != elf.ELFCLASS64:
		return errors.New("it is not a 64-bit program for this processor")
	case info.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0:
		return errors.New("it is set-user-ID or set-group-ID")
	}
	return nil
}

// interpreterOf returns the program on a script's first line, or "".
func interpreterOf(script string) string {
	file, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _, _ := bufio.NewReader(file).ReadLine()
	command, isScript := strings.CutPrefix(string(line), "#!")
	if words := strings.Fields(command); isScript && len(words) > 0 {
		return words[0]
	}
	return ""
}

// checkLoads tries the library in a shell. The loader's complaint would otherwise be the program's.
func checkLoads(library string) error {
	if _, err := os.Stat(library); err != nil {
		return err
	}
	if strings.ContainsAny(library, " :") {
		return fmt.Errorf("LD_PRELOAD cannot name %q, which has a space or a colon", library)
	}
	probe := exec.Command("/bin/sh", "-c", ":")
	probe.Env = []string{"LD_PRELOAD=" + library}
	if complaint, _ := probe.CombinedOutput(); len(complaint) > 0 {
		return fmt.Errorf("%s does not load: %s", library, bytes.TrimSpace(complaint))
	}
	return nil
}

// preloading returns LD_PRELOAD with the library after any others, since a sanitizer's runtime must come first.
func preloading(library string) string {
	others := strings.FieldsFunc(os.Getenv("LD_PRELOAD"), func(r rune) bool { return r == ' ' || r == ':' })
	// Under another fgtime, two copies would each translate the deadlines.
	others = slices.DeleteFunc(others, func(other string) bool { return filepath.Base(other) == libraryName })
	return "LD_PRELOAD=" + strings.Join(append(others, library), ":")
}

// cachedLibrary builds the library into the user's cache, once for each version of its source.
func cachedLibrary() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no folder to build %s in: %w", libraryName, err)
	}
	sources := librarySources()
	hash := sha256.Sum256(fmt.Append(nil, runtime.GOARCH, compilerFlags, sources))
	library := filepath.Join(cache, "fgtime", fmt.Sprintf("preload-%x", hash[:8]), libraryName)
	if checkLoads(library) == nil {
		return library, nil
	}
	return library, build(library, sources)
}

// librarySources returns each file's text by its name.
func librarySources() map[string]string {
	// Embedded files are always there.
	header, _ := clients.C.ReadFile("c/fgtime.h")
	sources := map[string]string{"fgtime.h": string(header)}
	names, _ := fs.Glob(preloadSource, "preload/*")
	for _, name := range names {
		text, _ := preloadSource.ReadFile(name)
		sources[path.Base(name)] = string(text)
	}
	return sources
}

// build compiles in a folder of its own and then renames, so that sessions can start at the same time.
func build(library string, sources map[string]string) error {
	compiler, err := cc.Find()
	if err != nil {
		return fmt.Errorf("%s is not beside fgtime and cannot be built: %w", libraryName, err)
	}
	if err := os.MkdirAll(filepath.Dir(library), 0o700); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(library), "build-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	args := slices.Clone(compilerFlags)
	for name, text := range sources {
		source := filepath.Join(work, name)
		if err := os.WriteFile(source, []byte(text), 0o600); err != nil {
			return err
		}
		if path.Ext(name) == ".c" {
			args = append(args, source)
		}
	}
	built := filepath.Join(work, libraryName)
	if err := compiler.Library(context.Background(), built, append(args, "-ldl")...); err != nil {
		return fmt.Errorf("cannot build %s: %w", libraryName, err)
	}
	return os.Rename(built, library)
}
