package syncrig

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"
)

// JoinCounter joins a participant whose output, /NAME/count, is the steps that it has made in the run.
// It needs only Go. Closing the connection makes it go without leave.
func JoinCounter(t testing.TB, address, name string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "join 1 name=%s set=/%s/count\n", name, name)
	go func() {
		count := 0
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			switch words := strings.Fields(lines.Text()); words[0] {
			case "reset":
				count = 0
			case "step":
				count++
				fmt.Fprintln(conn, "done", words[1], count)
			case "end":
				conn.Close()
			}
		}
	}()
	return conn
}
