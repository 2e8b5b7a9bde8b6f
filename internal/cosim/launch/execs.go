package launch

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// watchExecs calls unfit once for each program that is started under the library and would keep the machine's
// clocks. The library names them in a pipe, as preload/exec.c says. stop returns when all have been looked at.
func watchExecs(path string, unfit func(program string, why error)) (stop func() error, err error) {
	if err := makePipe(path); err != nil {
		return nil, err
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		seen := map[string]bool{}
		for notes := bufio.NewReader(pipe); ; {
			note, err := notes.ReadString(0)
			if note = strings.TrimSuffix(note, "\x00"); err != nil || note == "" {
				return
			}
			if !seen[note] {
				seen[note] = true
				checkNote(note, unfit)
			}
		}
	}()
	return func() error {
		defer pipe.Close()
		if _, err := pipe.Write([]byte{0}); err != nil {
			return err
		}
		<-done
		return nil
	}, nil
}

func checkNote(note string, unfit func(program string, why error)) {
	program := filepath.Clean(note[1:])
	err := checkProgram(program)
	switch {
	case filepath.Base(program) == "ldconfig", filepath.Base(program) == "ldconfig.real":
		// Python runs ldconfig to find a library. It is static, but has no use for the time.
	case err != nil:
		unfit(program, err)
	case note[0] == '-':
		unfit(program, errors.New("its environment has lost LD_PRELOAD or FGTIME_PAGE"))
	}
}
