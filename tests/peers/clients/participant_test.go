//go:build peers && linux

package clients_test

import (
	"io"
	"net"
	"strings"
	"syscall"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

// recite sends a script to the first client, a byte at a time, and returns all that the client says.
func recite(t *testing.T, script string) (address string, heard func() string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	said := make(chan []byte, 1)
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		// A client that leaves early shows in what it says and prints.
		for i := range len(script) {
			_, _ = conn.Write([]byte{script[i]})
		}
		_ = conn.(*net.TCPConn).CloseWrite()
		text, _ := io.ReadAll(conn)
		said <- text
	}()
	return listener.Addr().String(), func() string { return string(<-said) }
}

func TestParticipantsSpeakTheProtocol(t *testing.T) {
	// In German the C library writes a half as 0,5.
	locales := t.TempDir()
	output(t, "localedef", "-i", "de_DE", "-f", "ISO-8859-1", locales+"/de_DE")
	t.Setenv("LOCPATH", locales)
	t.Setenv("LC_NUMERIC", "de_DE")
	t.Setenv("LC_ALL", "")
	t.Setenv("ASAN_OPTIONS", "detect_leaks=0") // setlocale leaks.

	const (
		join    = "join 1 name=t period=2 get=/n,/s set=/a,/b,/c,/d\n"
		welcome = "welcome 1 model-hz=8 period=2 dt=0.25 new=key late=go unset=/n,/s\r\n"
		joined  = "joined 250 /n,/s\n"
	)
	inEachLanguage(t, "participant", func(t *testing.T, command ...string) {
		for _, c := range []struct{ script, says, prints string }{
			{
				welcome + "\nnews of a later version\nstep 4 0.5 0.25 216000000002 1800000000016666667 -2.5 " +
					`"a%20%22b%22%25%0A%C3%A9"` + "\nreset 1 2.5 more\nstep 20 2.5 0.25 7 8 nan \"\"\nend 22\n",
				`done 4 -1.25 "a%20%22b%22%25%0A%C3%A9" true -` + "\ndone 20 nan \"\" true -\nleave\n",
				joined + "step 4 500 250 216000000002 1800000000016666667\n" +
					"reset 1 2500\nstep 20 2500 250 7 8\nend 22\n",
			},
			// A client that has failed does not say leave.
			{"error the name t is taken\n", "", "the session refused: the name t is taken\n"},
			{welcome + "step 4 0.5 0.25 7 8 1 2", "", joined + "the connection closed before the session's end\n"},
			{welcome + "step 4\n", "", joined + "too few words in a line that starts with step\n"},
			{"HTTP/1.1 400 Bad Request\r\n", "", "no participants' port answers at ADDRESS\n"},
		} {
			address, heard := recite(t, c.script)
			prints := strings.ReplaceAll(output(t, command[0], append(command[1:], address)...), address, "ADDRESS")
			if says := heard(); says != join+c.says || prints != c.prints {
				t.Errorf("to %q it says\n%s\nand prints\n%s", c.script, says, prints)
			}
		}
		if prints := output(t, command[0], append(command[1:], "70000")...); !strings.Contains(prints, "not PORT or") {
			t.Errorf("a bad port gives %s", prints)
		}
	})
}

func TestParticipantsHearOfARealSessionsReset(t *testing.T) {
	inEachLanguage(t, "participant", func(t *testing.T, command ...string) {
		session := rig.Start(t, "run", "--participants", "0", "--http", "0", "--prop", "/n=5", "--prop", "/s=two words")
		participant := start(t, append(command, session.Address("participants"))...)
		fgtime := func(args ...string) string {
			return rig.Run(t, "", append(args, "--http", session.Address("http"))...).Stdout()
		}
		rig.Eventually(t, "an answer", func() bool { return strings.Contains(fgtime("get", "/b"), "two words") })
		fgtime("reset", "--to", "100")
		session.Signal(syscall.SIGTERM)
		if participant.Wait() != 0 || !strings.Contains(participant.Stdout(), "\nreset 1 100000\n") {
			t.Errorf("the participant printed:\n%s", participant.Stdout())
		}
	})
}
