package conductor

import (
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

// Verbs are the first words of the commands.
var Verbs = []string{"pause", "step", "speed", "resume", "reset", "date"}

// A command is the text of one, checked but not yet compared with sim time.
type command struct {
	// label names the command's receipt. Without one there is none.
	label, verb string
	// number is the steps, the speed, or the sim time in seconds of --until or --to.
	number float64
	// instant is the date or the time of --at, which delay may give instead.
	instant time.Time
	delay   time.Duration
}

// Check says what is wrong with the text of a command, such as "resume --at +10s --until 20".
func Check(text string) error {
	_, err := parse(text)
	return err
}

func parse(text string) (cmd command, err error) {
	words := strings.Fields(strings.ReplaceAll(text, "=", " "))
	if len(words) > 0 && strings.HasPrefix(words[0], "#") {
		cmd.label, words = words[0][1:], words[1:]
		if len(cmd.label) > maxLabel || strings.Trim(cmd.label, "0123456789abcdefghijklmnopqrstuvwxyz") != "" {
			return cmd, fmt.Errorf("a label is up to %d digits and small letters", maxLabel)
		}
	}
	if len(words) == 0 || !slices.Contains(Verbs, strings.ToLower(words[0])) {
		return cmd, errors.New("a command starts with one of " + strings.Join(Verbs, ", "))
	}
	cmd.verb, words = strings.ToLower(words[0]), words[1:]
	if err := cmd.parseArguments(words); err != nil {
		return cmd, fmt.Errorf("%s: %w", cmd.verb, err)
	}
	return cmd, nil
}

func (cmd *command) parseArguments(words []string) (err error) {
	operand := strings.Join(words, " ")
	switch cmd.verb {
	case "step":
		if operand == "" {
			operand = "1"
		}
		cmd.number, err = parseNumber(operand, props.Long, 1, maxSingleSteps)
		return err
	case "speed":
		cmd.number, err = parseNumber(operand, props.Double, 0, maxSpeed)
		return err
	case "date":
		cmd.instant, err = parseDate(operand)
		return err
	}
	for ; len(words) > 0; words = words[2:] {
		flag := words[0]
		known := cmd.verb == "resume" && (flag == "--at" || flag == "--until") || cmd.verb == "reset" && flag == "--to"
		switch {
		case !known:
			return fmt.Errorf("it takes no %.40q", flag)
		case len(words) == 1:
			return fmt.Errorf("%s needs a value", flag)
		case flag == "--at":
			cmd.instant, cmd.delay, err = parseStart(words[1])
		case flag == "--until":
			cmd.number, err = parseNumber(words[1], props.Double, 1e-9, maxSimSec)
		default:
			cmd.number, err = parseNumber(words[1], props.Double, 0, maxSimSec)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
	}
	return nil
}

func parseNumber(text string, typ props.Type, least, most float64) (float64, error) {
	if text == "" {
		return 0, errors.New("it needs a number")
	}
	v, err := props.Spec{Access: props.Live, Type: typ, Min: least, Max: most}.Check(props.Untyped(text))
	return v.Float(), err
}

// parseDate takes RFC 3339. A time with no zone is in UTC, as FlightGear writes it.
func parseDate(text string) (time.Time, error) {
	standard := strings.ToUpper(strings.Replace(strings.TrimSpace(text), " ", "T", 1))
	for _, layout := range []string{time.RFC3339Nano, gmtLayout, time.DateOnly} {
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

// parseStart takes a time with its zone, or a delay such as +10s.
func parseStart(text string) (time.Time, time.Duration, error) {
	if delay, err := time.ParseDuration(text); err == nil && strings.HasPrefix(text, "+") {
		if delay > maxDelay {
			return time.Time{}, 0, errors.New("the delay is over a year")
		}
		return time.Time{}, delay, nil
	}
	at, err := time.Parse(time.RFC3339Nano, strings.ToUpper(text))
	if err != nil {
		return at, 0, fmt.Errorf("%.40q is neither a time such as 2026-06-21T12:00:00Z nor a delay such as +10s", text)
	}
	return at, 0, checkYear(at)
}

// A Receipt says where a command with a label took effect.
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
