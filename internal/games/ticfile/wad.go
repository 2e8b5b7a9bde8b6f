package ticfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	wadEntrySize = 16
	// maxListed keeps an error to a line or two.
	maxListed = 16
)

func isWAD(r io.ReaderAt) bool {
	var magic [4]byte
	_, err := r.ReadAt(magic[:], 0)
	return err == nil && (string(magic[:]) == "IWAD" || string(magic[:]) == "PWAD")
}

// findLump returns the last lump of that name in any letter case, as Doom does.
func findLump(wad *io.SectionReader, name string) (*io.SectionReader, error) {
	var header struct{ _, Count, Start uint32 }
	if err := binary.Read(wad, binary.LittleEndian, &header); err != nil {
		return nil, errors.New("the WAD ends within its header")
	}
	count, start := int64(header.Count), int64(header.Start)
	if start+count*wadEntrySize > wad.Size() {
		return nil, errors.New("the WAD ends before its directory does")
	}
	directory := bufio.NewReader(io.NewSectionReader(wad, start, count*wadEntrySize))
	var demos []string
	at, size := int64(-1), int64(0)
	var entry [wadEntrySize]byte
	for range count {
		if _, err := io.ReadFull(directory, entry[:]); err != nil {
			return nil, err
		}
		raw, _, _ := bytes.Cut(entry[8:], []byte{0})
		lump := strings.ToUpper(string(raw))
		if name != "" && strings.EqualFold(lump, name) {
			at, size = int64(binary.LittleEndian.Uint32(entry[:])), int64(binary.LittleEndian.Uint32(entry[4:]))
		}
		if strings.HasPrefix(lump, "DEMO") && len(demos) < maxListed && !slices.Contains(demos, lump) {
			demos = append(demos, lump)
		}
	}
	switch {
	case at < 0 && len(demos) == 0:
		return nil, errors.New("the WAD has no such lump, and none whose name starts with DEMO")
	case at < 0:
		return nil, fmt.Errorf("choose one of this WAD's demos with --lump: %q", demos)
	case at+size > wad.Size():
		return nil, errors.New("the WAD ends before the lump does")
	}
	return io.NewSectionReader(wad, at, size), nil
}
