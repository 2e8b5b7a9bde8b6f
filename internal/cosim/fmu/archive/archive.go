// Package archive reads and unpacks FMUs, which are zip files that hold a model's description and libraries.
package archive

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/base/files"
)

// The limits are on what an FMU holds once it is unpacked.
const (
	maxBytes       = 2 << 30
	maxFiles       = 50_000
	maxDescription = 64 << 20
)

const descriptionFile = "modelDescription.xml"

// An Archive is an open FMU. Its errors do not name the file.
type Archive struct {
	*Description
	file *os.File
	// entries holds the files by their cleaned paths.
	entries map[string]*zip.File
}

// Open reads the list of an FMU's files, and its description.
func Open(name string) (*Archive, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	a := &Archive{file: file, entries: map[string]*zip.File{}}
	if err := a.list(); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	if err := a.describe(); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// Close closes the file. The description stays valid.
func (a *Archive) Close() error { return a.file.Close() }

func (a *Archive) list() error {
	info, err := a.file.Stat()
	if err != nil {
		return files.Cause(err)
	}
	zipped, err := zip.NewReader(a.file, info.Size())
	if err != nil {
		return errors.New("not an FMU: it is no zip file, or it is cut short")
	}
	if len(zipped.File) > maxFiles {
		return fmt.Errorf("it holds more than the limit of %d files", maxFiles)
	}
	// The zip reader refuses to give more than an entry's stated size, so the sum can be trusted.
	left := uint64(maxBytes)
	for _, entry := range zipped.File {
		// Some Windows tools write backslashes.
		name := strings.ReplaceAll(entry.Name, `\`, "/")
		switch {
		case strings.HasSuffix(name, "/"):
			continue
		case !filepath.IsLocal(name):
			return fmt.Errorf("its file %.80q would be unpacked outside the FMU's folder", entry.Name)
		case entry.UncompressedSize64 > left:
			return fmt.Errorf("it unpacks to more than the limit of %d GiB", maxBytes>>30)
		}
		left -= entry.UncompressedSize64
		a.entries[path.Clean(name)] = entry
	}
	return nil
}

func (a *Archive) describe() error {
	entry := a.entries[descriptionFile]
	if entry == nil {
		return errors.New("not an FMU: there is no " + descriptionFile + " at the top of the zip file")
	}
	if entry.UncompressedSize64 > maxDescription {
		return fmt.Errorf("%s is over the limit of %d MiB", descriptionFile, maxDescription>>20)
	}
	text, err := entry.Open()
	if err != nil {
		return fmt.Errorf("%s: %w", descriptionFile, err)
	}
	defer text.Close()
	a.Description, err = ReadDescription(text)
	return err
}

// Platforms returns the folders of binaries/ that hold a file.
func (a *Archive) Platforms() []string {
	var platforms []string
	for name := range a.entries {
		if parts := strings.Split(name, "/"); len(parts) > 2 && parts[0] == "binaries" {
			platforms = append(platforms, parts[1])
		}
	}
	slices.Sort(platforms)
	return slices.Compact(platforms)
}

// A Platform is how FMUs name a system.
type Platform struct {
	// FMI2 and FMI3 are folders of binaries/. FMI 2's name does not tell x86 from Arm.
	FMI2, FMI3 string
	// Extension ends the name of a library.
	Extension string
}

// PlatformOf takes Go's names for a system and a processor.
func PlatformOf(goos, goarch string) Platform {
	processor := cmp.Or(map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[goarch], goarch)
	p := Platform{FMI2: goos + "64", FMI3: processor + "-" + goos, Extension: ".so"}
	switch goos {
	case "windows":
		p.FMI2, p.Extension = "win64", ".dll"
	case "darwin":
		p.Extension = ".dylib"
	}
	return p
}

// Library returns the path, within the FMU, of its library for a platform.
func (a *Archive) Library(p Platform) (string, error) {
	file, platforms := a.Identifier+p.Extension, a.Platforms()
	for _, folder := range []string{p.FMI3, p.FMI2} {
		if name := "binaries/" + folder + "/" + file; a.entries[name] != nil {
			return name, nil
		}
	}
	folder := p.FMI3
	if a.FMI == 2 {
		folder = p.FMI2
	}
	has := "it has libraries for " + strings.Join(platforms, ", ")
	if len(platforms) == 0 {
		has = "it has no library at all"
	}
	return "", fmt.Errorf("it has no library for this system (binaries/%s/%s); %s", folder, file, has)
}

// Unpack writes the FMU's files into an empty folder. A link becomes a plain file, so nothing leads outside.
func (a *Archive) Unpack(folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, entry := range a.entries {
		if err := unpack(root, name, entry); err != nil {
			return fmt.Errorf("unpacking %.80q: %w", name, files.Cause(err))
		}
	}
	return nil
}

func unpack(root *os.Root, name string, entry *zip.File) error {
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	// Some FMUs start programs of their own, and zip files from Windows do not say which files those are.
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
