package ticfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/fgtime/fgtime/lockstep"
	"github.com/fgtime/fgtime/lockstep/doom"
)

// Info describes a whole file. Its JSON keys are for users' scripts.
type Info struct {
	// Kind is "demo" or "recording", and Version that of the format.
	Kind    string  `json:"kind"`
	Version int     `json:"version"`
	Players int     `json:"players"`
	Tics    int64   `json:"tics"`
	Rate    float64 `json:"rate_hz"`
	Seconds float64 `json:"duration_sec"`
	// Complete is false if the file is cut off, or ends within a tic.
	Complete bool `json:"complete"`
	*DemoInfo
	*RecordingInfo
	Totals []Total `json:"totals"`
}

// DemoInfo is a demo's header, in its own bytes.
type DemoInfo struct {
	Skill       byte `json:"skill"`
	Episode     byte `json:"episode"`
	Map         byte `json:"map"`
	Deathmatch  byte `json:"deathmatch"`
	Respawn     bool `json:"respawn"`
	Fast        bool `json:"fast"`
	NoMonsters  bool `json:"no_monsters"`
	Viewer      byte `json:"viewer"`
	FooterBytes int  `json:"footer_bytes"`
}

// RecordingInfo is a recorded game's settings, and its last checksum.
type RecordingInfo struct {
	Rules       string `json:"rules"`
	CommandSize int    `json:"command_bytes"`
	InputDelay  int    `json:"input_delay_tics"`
	Lead        int    `json:"lead_tics"`
	Checksum    string `json:"checksum,omitempty"`
}

// A Total sums up one player. Sums is nil unless the commands are Doom's.
type Total struct {
	Player int   `json:"player"`
	Tics   int64 `json:"tics"`
	*Sums
}

// Sums adds up commands. Turn counts 65,536 to a circle.
type Sums struct {
	Forward int64 `json:"forward"`
	Side    int64 `json:"side"`
	Turn    int64 `json:"turn"`
	Attacks int64 `json:"attack_tics"`
}

// each calls use for the tics that are left, until it fails.
func (f *File) each(use func(lockstep.Record) error) error {
	for {
		r, err := f.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = use(r)
		}
		if err != nil {
			return err
		}
	}
}

func decode(command []byte) doom.Command { return doom.DecodeCommand([doom.CommandSize]byte(command)) }

// Info reads the file to its end.
func (f *File) Info() (*Info, error) {
	info := f.header()
	var checksum uint64
	err := f.each(func(r lockstep.Record) error {
		info.Tics, checksum = r.Gametic+1, r.Checksum
		for i := range info.Totals {
			info.Totals[i].add(r.Commands[info.Totals[i].Player-1])
		}
		return nil
	})
	if f.Demo == nil && info.Tics > 0 {
		info.Checksum = fmt.Sprintf("%016x", checksum)
	}
	info.Players, info.Seconds, info.Complete = len(info.Totals), f.Settings.Rate.Seconds(info.Tics), f.Warning == ""
	return info, err
}

func (f *File) header() *Info {
	s := f.Settings
	info := &Info{Rate: s.Rate.Float()}
	if d := f.Demo; d != nil {
		info.Kind, info.Version = "demo", int(d.Version)
		info.DemoInfo = &DemoInfo{
			d.Skill, d.Episode, d.Map, d.Deathmatch, d.Respawn != 0,
			d.Fast != 0, d.NoMonsters != 0, d.Viewer, len(d.Footer),
		}
	} else {
		info.Kind, info.Version = "recording", f.recording.Version()
		info.RecordingInfo = &RecordingInfo{
			Rules: s.Rules, CommandSize: s.CommandSize, InputDelay: s.InputDelay, Lead: s.Lead,
		}
	}
	for i := range s.Players {
		total := Total{Player: i + 1}
		if f.HasDoomCommands() {
			total.Sums = new(Sums)
		}
		if f.Demo == nil || f.Demo.Present[i] != 0 {
			info.Totals = append(info.Totals, total)
		}
	}
	return info
}

func (t *Total) add(command []byte) {
	if command == nil {
		return
	}
	t.Tics++
	if t.Sums == nil {
		return
	}
	c := decode(command)
	t.Forward, t.Side, t.Turn = t.Forward+int64(c.Forward), t.Side+int64(c.Side), t.Turn+int64(c.Turn)
	if c.Buttons.Attacks() {
		t.Attacks++
	}
}

// WriteText writes the info for people.
func (info *Info) WriteText(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if d := info.DemoInfo; d != nil {
		fmt.Fprintf(w, "format\tDoom demo, %s\n", versionName(info.Version))
		fmt.Fprintf(w, "game\t%s\n", d.game())
		if d.FooterBytes > 0 {
			fmt.Fprintf(w, "footer\t%d bytes\n", d.FooterBytes)
		}
	} else {
		fmt.Fprintf(w, "format\tlockstep recording, version %d\n", info.Version)
		fmt.Fprintf(w, "game\t%q, commands of %d bytes, input delay %d, lead %d\n",
			info.Rules, info.CommandSize, info.InputDelay, info.Lead)
		if info.Checksum != "" {
			fmt.Fprintf(w, "checksum\t%s\n", info.Checksum)
		}
	}
	fmt.Fprintf(w, "players\t%d\ntics\t%d, or %.1f s at %g Hz\n", info.Players, info.Tics, info.Seconds, info.Rate)
	for _, t := range info.Totals {
		fmt.Fprintf(w, "player %d\t%d tics", t.Player, t.Tics)
		if t.Sums != nil {
			fmt.Fprintf(w, ", %d with attack; sums: forward %d, side %d, turn %d", t.Attacks, t.Forward, t.Side, t.Turn)
		}
		fmt.Fprintln(w)
	}
	return w.Flush()
}

func versionName(version int) string {
	switch version {
	case doom.VersionOld:
		return "7-byte header (Doom up to 1.2)"
	case doom.VersionLongTics:
		return "version 111 (longtics)"
	}
	return fmt.Sprintf("version %d (Doom 1.%d)", version, version-100)
}

func (d *DemoInfo) game() string {
	words := []string{fmt.Sprintf("episode %d, map %d, skill %d", d.Episode, d.Map, int(d.Skill)+1)}
	for name, set := range map[string]bool{
		"deathmatch": d.Deathmatch != 0, "respawn": d.Respawn, "fast": d.Fast, "no monsters": d.NoMonsters,
	} {
		if set {
			words = append(words, name)
		}
	}
	slices.Sort(words[1:])
	return strings.Join(words, ", ")
}
