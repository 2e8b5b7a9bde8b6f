package telnet

import (
	"bufio"
	"io"
	"strings"

	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/serve/commands"
	"github.com/fgtime/fgtime/props"
)

// A shell is the protocol for one client: lines go in and replies come out.
type shell struct {
	*server
	out      *bufio.Writer // Its error is sticky, and Flush reports it.
	dir      string
	dataMode bool
	quit     bool

	subscription *props.Subscription
	subscribed   map[string]bool
	// written holds the nodes that this client has set since the last push.
	written map[*props.Node]bool
}

func newShell(s *server, out io.Writer) *shell {
	return &shell{
		server: s, out: bufio.NewWriter(out), dir: "/",
		subscription: s.tree.Subscribe(), subscribed: map[string]bool{}, written: map[*props.Node]bool{},
	}
}

func (s *shell) execute(line string) {
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == 0 || r >= '\t' && r <= '\r' })
	if len(words) > 0 {
		if err := s.dispatch(words[0], words[1:]); err != nil {
			s.fail(err)
		}
	}
	if !s.dataMode && !s.quit {
		s.print(indexed(s.dir), "> ")
	}
}

func (s *shell) dispatch(command string, args []string) error {
	switch command {
	case "get", "show":
		return s.get(args)
	case "ls":
		return s.list(args)
	case "ls2":
		return s.listForPrograms(args)
	case "cd":
		return s.changeDir(args)
	case "pwd":
		s.reply(indexed(s.dir))
	case "dump":
		return s.dump(args)
	case "set":
		return s.setText(args)
	case "seti":
		return s.setNumber(args, props.Int)
	case "setd", "setf":
		return s.setNumber(args, props.Double)
	case "setb":
		return s.setBool(args)
	case "del":
		return s.remove(args)
	case "run":
		return s.run(args)
	case "subscribe", "unsubscribe":
		s.changeSubscription(command, args)
	case "data", "prompt":
		s.dataMode = command == "data"
	case "quit", "exit":
		s.quit = true
	default:
		s.print(strings.ReplaceAll(help, "\n", "\r\n"))
	}
	return nil
}

// help has as many lines as FlightGear's, for scripts that count them.
const help = `Valid commands are:

get PATH              print a value; also show
ls [PATH]             list the children of a node; ls2 does so for programs
dump [PATH]           print a whole subtree as PropertyList XML
cd PATH               go to a node; other paths start there
pwd                   print where that is
set PATH WORDS        write a value; a new node is a string
seti PATH N           the same, as an int
setd PATH X           the same, as a double; also setf
setb PATH true|false  the same, as a bool
del PATH NAME [N]     remove a child of PATH
subscribe PATH        push each change at or below PATH, as PATH=VALUE
unsubscribe PATH      stop that
run NAME [KEY=VALUE]  run a command:
  ` + commands.Commands + `
data                  bare values, and no prompt
prompt                back to the default
help                  this text
quit                  close this connection; also exit

`

func (s *shell) print(parts ...string) {
	for _, part := range parts {
		_, _ = s.out.WriteString(part)
	}
}

// reply writes one line.
func (s *shell) reply(parts ...string) {
	for _, part := range parts {
		s.print(oneLine(part))
	}
	s.print("\r\n")
}

// confirm is a reply that data mode leaves out.
func (s *shell) confirm(parts ...string) {
	if !s.dataMode {
		s.reply(parts...)
	}
}

func (s *shell) fail(err error) { s.reply(`-ERR "`, err.Error(), `"`) }

// oneLine keeps a value from faking a reply or steering a terminal. Tabs stay, since they are part of the protocol.
func oneLine(text string) string {
	parts := strings.Split(text, "\t")
	for i, part := range parts {
		parts[i] = words.Printable(part)
	}
	return strings.Join(parts, "\t")
}

// indexed writes out every index of a path, as FlightGear's prompt does.
func indexed(path string) string {
	if path == "/" {
		return path
	}
	steps := strings.Split(path, "/")
	for i, step := range steps {
		if i > 0 && !strings.HasSuffix(step, "]") {
			steps[i] += "[0]"
		}
	}
	return strings.Join(steps, "/")
}
