package launch_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fgtime/fgtime/tests/rig"
)

// A screen is the user's side of a terminal with an interactive shell.
type screen struct {
	t      *testing.T
	master *os.File
	unread string
}

func openShell(t *testing.T) *screen {
	t.Helper()
	binary := rig.Binary(t)
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		t.Skip("no pseudo-terminals: ", err)
	}
	master := os.NewFile(uintptr(fd), "ptmx")
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	if err == nil {
		err = unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	slave, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer slave.Close()
	shell := exec.Command("sh", "-i")
	shell.Env = []string{"PS1=prompt>", "PATH=" + os.Getenv("PATH"), "fgtime=" + binary}
	shell.Stdin, shell.Stdout, shell.Stderr = slave, slave, slave
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := shell.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		master.Close()
		_ = shell.Wait() // It ends by the hang-up.
	})
	s := &screen{t: t, master: master}
	s.expect("prompt>")
	return s
}

func (s *screen) send(keys, expected string) {
	s.t.Helper()
	fmt.Fprint(s.master, keys)
	s.expect(expected)
}

func (s *screen) expect(text string) {
	s.t.Helper()
	_ = s.master.SetReadDeadline(time.Now().Add(rig.Patience)) // The file is non-blocking, so it has deadlines.
	for buffer := make([]byte, 4096); !strings.Contains(s.unread, text); {
		n, err := s.master.Read(buffer)
		if err != nil {
			s.t.Fatalf("waiting for %q: %v; the screen shows:\n%s", text, err, s.unread)
		}
		s.unread += string(buffer[:n])
	}
	_, s.unread, _ = strings.Cut(s.unread, text)
}

func TestTheProgramHasTheTerminalAndJobControlWorks(t *testing.T) {
	const ctrlC, ctrlZ = "\x03", "\x1a"
	script := rig.File(t, "script", `trap 'echo interrupted $((n+=1))' INT; echo ready
		until [ "$line" = quit ]; do read -r line && echo "got $line"; done; exit 3`)
	for name, suffix := range map[string]string{"alone": "", "in a pipeline": " | (trap '' INT; cat)"} {
		t.Run(name, func(t *testing.T) {
			s := openShell(t)
			s.send(`"$fgtime" run --no-preload -- sh `+script+suffix+"\n", "ready")
			s.send("one\n", "got one")
			s.send(ctrlC, "interrupted 1")
			s.send(ctrlZ, "prompt>")
			s.send("fg\n", script)
			s.send("two\n", "got two")
			s.send(ctrlC, "interrupted 2\r\n")
			s.send("quit\n", "exited with status 3")
			s.send("echo $((6*7))\n", "42")
		})
	}
}

func TestAScriptGetsTheTerminalBack(t *testing.T) {
	s := openShell(t)
	script := rig.File(t, "script", `"$fgtime" run --no-preload -- true; echo ready; read -r line; echo "got $line"`)
	s.send("sh "+script+"\n", "ready")
	s.send("one\n", "got one")
}
