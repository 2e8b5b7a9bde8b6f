// Package ticfile opens the files that hold tic commands: Doom demos, alone or in a WAD,
// lockstep recordings, and scripts of controls.
package ticfile

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/games/arena"
	"github.com/fgtime/fgtime/lockstep"
	"github.com/fgtime/fgtime/lockstep/doom"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// maxDemo is over a day of four players. Recordings are streamed and have no limit.
	maxDemo = 64 << 20
	// maxDemoCommands fit in that, even with longtics.
	maxDemoCommands = 13_000_000
)

// A File is a demo or a recording, read one tic at a time. Its errors name the file.
type File struct {
	Name string
	// Demo is nil for a recording.
	Demo *doom.Demo
	// For a demo, Settings holds Doom's rate and command size, and four players.
	Settings lockstep.Settings
	// Warning says what was wrong with the file's end, once that has been reached.
	Warning string

	file      *os.File
	recording *lockstep.Reader
	tic       int
	commands  [doom.MaxPlayers][]byte
	encoded   [doom.MaxPlayers][doom.CommandSize]byte
}

// Open tells the kind of file by its content. A WAD needs the name of a lump.
func Open(path, lump string) (*File, error) {
	f := &File{Name: path}
	if lump != "" {
		f.Name += ", lump " + lump
	}
	if err := f.open(path, lump); err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", f.Name, files.Cause(err))
	}
	return f, nil
}

func (f *File) open(path, lump string) (err error) {
	f.file, err = files.Open(path)
	if err != nil {
		return err
	}
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	section := io.NewSectionReader(f.file, 0, info.Size())
	if isWAD(section) {
		section, err = findLump(section, lump)
		if err != nil {
			return err
		}
	} else if lump != "" {
		return errors.New("not a WAD, so it has no lumps")
	}
	f.recording, err = lockstep.NewReader(io.NewSectionReader(section, 0, section.Size()))
	switch {
	case err == nil:
		f.Settings = f.recording.Settings()
		return nil
	case errors.Is(err, lockstep.ErrNotRecording):
		return f.readDemo(section)
	}
	return err
}

func (f *File) readDemo(section *io.SectionReader) error {
	if section.Size() > maxDemo {
		return fmt.Errorf("larger than a demo's limit of %d bytes", maxDemo)
	}
	data := make([]byte, section.Size())
	if _, err := io.ReadFull(section, data); err != nil {
		return err
	}
	d, err := doom.ParseDemo(data)
	if err != nil {
		if _, notScript := ReadScript(f.file.Name()); notScript == nil {
			return errors.New(
				"a script and not a demo; give it with --script to `fgtime lockstep` or `fgtime demo convert`")
		}
		return err
	}
	// The letters h to o are valid version bytes, so a text file can get this far.
	if d.Viewer >= doom.MaxPlayers {
		return fmt.Errorf("not a demo: its header would have it watch player %d of %d",
			int(d.Viewer)+1, doom.MaxPlayers)
	}
	// Any file whose first byte is under 5 parses as a demo with the 7-byte header.
	if d.Version == doom.VersionOld && d.Map == 0 {
		return errors.New("not a demo: its header would have it start on map 0")
	}
	if d.CutOff {
		f.Warning = fmt.Sprintf("the demo is cut off: it has no end marker after its %d complete tics", d.Tics())
	} else if len(d.Partial) > 0 {
		f.Warning = fmt.Sprintf("the demo ends within a tic, after %d complete ones", d.Tics())
	}
	f.Demo = d
	f.Settings = lockstep.Settings{
		Rate: steadyclock.Hz(doom.TicRate), Players: doom.MaxPlayers, CommandSize: doom.CommandSize,
	}
	return nil
}

// Close closes the file.
func (f *File) Close() {
	if f.file != nil {
		f.file.Close()
	}
}

// LogWarning logs the Warning, if there is one.
func (f *File) LogWarning(log zerolog.Logger) {
	if f.Warning != "" {
		log.Warn().Str("file", f.Name).Msg(f.Warning)
	}
}

// HasDoomCommands reports whether the commands are those of package doom.
func (f *File) HasDoomCommands() bool {
	return f.Demo != nil || f.Settings.Rules == arena.Rules && f.Settings.CommandSize == doom.CommandSize
}

// Next returns the next tic, or [io.EOF] after the last complete one. A demo has no checksums.
func (f *File) Next() (lockstep.Record, error) {
	if f.Demo == nil {
		record, err := f.recording.Next()
		if errors.Is(err, lockstep.ErrCutShort) {
			f.Warning, err = err.Error(), io.EOF
		} else if err != nil && !errors.Is(err, io.EOF) {
			err = feature.BadInput(fmt.Errorf("%s: %w", f.Name, err))
		}
		return record, err
	}
	if f.tic == f.Demo.Tics() {
		return lockstep.Record{}, io.EOF
	}
	commands := f.Demo.Tic(f.tic)
	for i, flag := range f.Demo.Present {
		if flag != 0 {
			f.encoded[i], commands = commands[0].Encode(), commands[1:]
			f.commands[i] = f.encoded[i][:]
		}
	}
	f.tic++
	return lockstep.Record{Gametic: int64(f.tic - 1), Commands: f.commands[:]}, nil
}

// A Source gives one player's commands in turn, and false after the last.
type Source func() (doom.Command, bool)

// Track returns the commands of a demo's nth player present, counting from 1. The count
// wraps, so that any number of players can play one demo.
func Track(d *doom.Demo, n int) Source {
	tic := 0
	return func() (doom.Command, bool) {
		if tic == d.Tics() {
			return doom.Command{}, false
		}
		tic++
		return d.Tic(tic - 1)[(n-1)%d.Players()], true
	}
}
