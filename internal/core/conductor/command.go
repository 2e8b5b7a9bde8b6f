package conductor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/timemanager"
)

// Limits of a command.
const (
	maxSingleSteps = 1_000_000
	maxSpeed       = 1000
	maxSimSec      = 1e9
	maxDelay       = 366 * 24 * time.Hour
	firstYear      = 1900
	lastYear       = 2200
	maxLabel       = 32
)

// The verbs of the commands.
const (
	Pause  = "pause"
	Step   = "step"
	Speed  = "speed"
	Resume = "resume"
	Reset  = "reset"
	Rewind = "rewind"
	Date   = "date"
	Stop   = "stop"
)

// Verbs are the first words of the commands.
var Verbs = []string{Pause, Step, Speed, Resume, Reset, Rewind, Date, Stop}

// A Command is one thing that an instructor asks of sim time.
type Command struct {
	Verb string
	// Number is the steps, the speed-up, the sim time in seconds of --until or --to, or the seconds to rewind by.
	Number float64
	// To says that a rewind goes to Number, and not back by it.
	To bool
	// Instant is the date or the time of --at, which Delay may give instead.
	Instant time.Time
	Delay   time.Duration
	// Without is the lost member or model that a resume gives up.
	Without string
}

// numbers has the type and the range of each verb's number.
var numbers = map[string]props.Spec{
	Step:   {Access: props.Live, Type: props.Long, Min: 1, Max: maxSingleSteps},
	Speed:  {Access: props.Live, Type: props.Double, Max: maxSpeed},
	Resume: {Access: props.Live, Type: props.Double, Max: maxSimSec},
	Reset:  {Access: props.Live, Type: props.Double, Max: maxSimSec},
	Rewind: {Access: props.Live, Type: props.Double, Max: maxSimSec},
}

// check applies the limits that do not depend on sim time.
func (cmd Command) check() error {
	if spec, takesNumber := numbers[cmd.Verb]; takesNumber {
		if _, err := spec.Check(props.Of(cmd.Number)); err != nil {
			return err
		}
	}
	if cmd.Verb == Date || !cmd.Instant.IsZero() {
		return checkYear(cmd.Instant)
	}
	return nil
}

// Check says what is wrong with the text of a command, such as "resume --at +10s --until 20".
func Check(text string) error {
	_, _, err := parse(text)
	return err
}

// parse also returns the label that names the command's receipt, if there is one.
func parse(text string) (cmd Command, label string, err error) {
	// A name may hold spaces, so it is the rest of the text.
	text, name, without := strings.Cut(text, "--without")
	words := strings.Fields(strings.ReplaceAll(text, "=", " "))
	if len(words) > 0 && strings.HasPrefix(words[0], "#") {
		label, words = words[0][1:], words[1:]
		if len(label) > maxLabel || strings.Trim(label, "0123456789abcdefghijklmnopqrstuvwxyz") != "" {
			return cmd, "", fmt.Errorf("a label is up to %d digits and small letters", maxLabel)
		}
	}
	if len(words) == 0 || !slices.Contains(Verbs, strings.ToLower(words[0])) {
		return cmd, "", errors.New("a command starts with one of " + strings.Join(Verbs, ", "))
	}
	cmd.Verb, cmd.Without = strings.ToLower(words[0]), strings.TrimSpace(strings.TrimPrefix(name, "="))
	switch {
	case without && cmd.Verb != Resume:
		err = errors.New(`it takes no "--without"`)
	case without && cmd.Without == "":
		err = errors.New("--without needs a name")
	default:
		err = cmd.parseArguments(words[1:])
	}
	if err != nil {
		return cmd, "", fmt.Errorf("%s: %w", cmd.Verb, err)
	}
	return cmd, label, nil
}

func (cmd *Command) parseArguments(words []string) (err error) {
	operand := strings.Join(words, " ")
	switch cmd.Verb {
	case Step:
		return cmd.parseNumber(cmp.Or(operand, "1"))
	case Speed:
		return cmd.parseNumber(operand)
	case Rewind:
		operand, cmd.To = strings.CutPrefix(operand, "--to")
		return cmd.parseNumber(strings.TrimSpace(operand))
	case Date:
		cmd.Instant, err = parseDate(operand)
		return err
	}
	for ; len(words) > 0; words = words[2:] {
		flag := words[0]
		known := cmd.Verb == Resume && (flag == "--at" || flag == "--until") || cmd.Verb == Reset && flag == "--to"
		switch {
		case !known:
			return fmt.Errorf("it takes no %.40q", flag)
		case len(words) == 1:
			return fmt.Errorf("%s needs a value", flag)
		case flag == "--at":
			cmd.Instant, cmd.Delay, err = parseStart(words[1])
		default:
			err = cmd.parseNumber(words[1])
		}
		if err == nil && flag == "--until" && cmd.Number == 0 {
			err = errors.New("it must be above 0")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
	}
	return nil
}

func (cmd *Command) parseNumber(text string) error {
	if text == "" {
		return errors.New("it needs a number")
	}
	v, err := numbers[cmd.Verb].Check(props.Untyped(text))
	cmd.Number = v.Float()
	return err
}

// toTheMinute is RFC 3339 without seconds.
const toTheMinute = "2006-01-02T15:04Z07:00"

// parseDate takes RFC 3339, with or without seconds. A time with no zone is in UTC, as FlightGear writes it.
func parseDate(text string) (time.Time, error) {
	standard := strings.ToUpper(strings.Replace(strings.TrimSpace(text), " ", "T", 1))
	for _, layout := range []string{time.RFC3339Nano, toTheMinute, gmtLayout, "2006-01-02T15:04", time.DateOnly} {
		if date, err := time.Parse(layout, standard); err == nil {
			return date, checkYear(date)
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time such as 2026-06-21T12:00:00Z", text)
}

func checkYear(date time.Time) error {
	if year := date.UTC().Year(); year < firstYear || year > lastYear {
		return fmt.Errorf("the year %d is not from %d to %d", year, firstYear, lastYear)
	}
	return nil
}

// parseStart takes a time with its zone, a delay such as +10s, or "now", which is a delay of 0.
func parseStart(text string) (time.Time, time.Duration, error) {
	if strings.EqualFold(text, "now") {
		return time.Time{}, 0, nil
	}
	if delay, err := time.ParseDuration(text); err == nil && strings.HasPrefix(text, "+") {
		if delay > maxDelay {
			return time.Time{}, 0, errors.New("the delay is over a year")
		}
		return time.Time{}, delay, nil
	}
	for _, layout := range []string{time.RFC3339Nano, toTheMinute} {
		if at, err := time.Parse(layout, strings.ToUpper(text)); err == nil {
			return at, 0, checkYear(at)
		}
	}
	return time.Time{}, 0, fmt.Errorf("%.40q is neither a time such as 2026-06-21T12:00:00Z nor a delay such as +10s", text)
}

// A Receipt says where a command took effect.
type Receipt struct {
	Label string
	Tick  tick
	Run   int64
	Sim   timemanager.SimTime
	// Cancelled says that another command replaced this one, a planned resume, before its time.
	Cancelled bool
}

func (r Receipt) String() string {
	sim := strconv.FormatFloat(float64(r.Sim), 'f', -1, 64)
	return fmt.Sprintf("%s %d %d %s %t", r.Label, r.Tick, r.Run, sim, r.Cancelled)
}

// FindReceipt looks for a label in the value of [ReceiptsPath].
func FindReceipt(receipts, label string) (r Receipt, found bool) {
	for text := range strings.SplitSeq(receipts, ";") {
		_, err := fmt.Sscan(text, &r.Label, &r.Tick, &r.Run, &r.Sim, &r.Cancelled)
		if err == nil && r.Label == label {
			return r, true
		}
	}
	return Receipt{}, false
}
