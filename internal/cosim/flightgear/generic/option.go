package generic

import (
	"errors"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/internal/cosim/channel"
	"github.com/fgtime/fgtime/steadyclock"
)

type medium string

const (
	udp  medium = "udp"
	tcp  medium = "tcp"
	file medium = "file"
)

// forever is the number of passes over a file that repeats without a count.
const forever = -1

// An option is one --generic.
type option struct {
	medium medium
	out    bool
	rate   steadyclock.Rate
	// target is an address or a path.
	target     string
	definition string
	passes     int
	// onSimTime marks a --sim-generic, whose rate counts sim time.
	onSimTime bool
}

func (o option) name() string {
	if o.medium == file {
		return o.target
	}
	return string(o.medium) + "://" + o.target
}

func parseOption(text string) (o option, err error) {
	f := channel.Split(text)
	switch kind := strings.ToLower(f[0]); {
	case kind == "socket" && len(f) == 7:
		o.medium, o.definition = medium(strings.ToLower(f[5])), f[6]
	case kind == "file" && len(f) >= 5 && len(f) <= 7:
		o.medium, o.target, o.definition = file, f[3], f[4]
	case kind == "serial":
		return o, errors.New("serial ports are not supported: use socket or file")
	default:
		return o, errors.New("not socket,in|out,HZ,HOST,PORT,udp|tcp,NAME or file,in|out,HZ,PATH,NAME[,repeat[,N]]")
	}
	o.out = strings.EqualFold(f[1], "out")
	if !o.out && !strings.EqualFold(f[1], "in") {
		return o, errors.New("the direction is not in or out; for both, give two channels")
	}
	o.rate, err = channel.ParseRate(f[2])
	if err != nil {
		return o, err
	}
	switch {
	case o.definition == "":
		err = errors.New("no definition is named")
	case strings.EqualFold(f[0], "file"):
		err = o.parseFile(f[5:])
	case o.medium != udp && o.medium != tcp:
		err = errors.New("the protocol is not udp or tcp")
	default:
		o.target, err = channel.Address(f[3], f[4], o.out)
	}
	return o, err
}

func parseSimOption(text string) (option, error) {
	o, err := parseOption(text)
	if o.onSimTime = true; err == nil && o.medium == tcp {
		err = errors.New("TCP cannot tie a record to a step: use udp or a file")
	}
	return o, err
}

func (o *option) parseFile(rest []string) (err error) {
	o.passes = 1
	switch {
	case o.target == "":
		return errors.New("no file is named")
	case len(rest) == 0:
		return nil
	case o.out || !strings.EqualFold(rest[0], "repeat"):
		return errors.New("only repeat may follow the definition, and only for an input")
	case len(rest) == 1:
		o.passes = forever
		return nil
	}
	o.passes, err = strconv.Atoi(rest[1])
	if err != nil || o.passes < 1 {
		return errors.New("the count after repeat is not a whole number from 1 up")
	}
	return nil
}
