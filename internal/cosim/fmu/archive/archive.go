// Package archive reads and unpacks FMUs, which are zip files that hold a model's description and libraries.
package archive

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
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
	folders []string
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
			if filepath.IsLocal(name) {
				a.folders = append(a.folders, path.Clean(name))
			}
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

// Platforms returns the folders of binaries/ that hold a file which is not hidden.
func (a *Archive) Platforms() []string {
	var platforms []string
	for name := range a.entries {
		if parts := strings.Split(name, "/"); len(parts) > 2 && parts[0] == "binaries" && parts[2][0] != '.' {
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
	if others := a.librariesIn(folder, p.Extension); len(others) > 0 {
		return "", fmt.Errorf("its library must be named %s, after its modelIdentifier, but binaries/%s holds %.200q",
			file, folder, strings.Join(others, ", "))
	}
	has := "it has libraries for " + strings.Join(platforms, ", ")
	if len(platforms) == 0 {
		has = "it has no library at all"
	}
	return "", fmt.Errorf("it has no library for this system (binaries/%s/%s); %s", folder, file, has)
}

// librariesIn returns the names of the libraries in a folder of binaries/.
func (a *Archive) librariesIn(folder, extension string) []string {
	var names []string
	for name := range a.entries {
		file, inside := strings.CutPrefix(name, "binaries/"+folder+"/")
		if inside && strings.Contains(strings.ToLower(file), extension) {
			names = append(names, file)
		}
	}
	slices.Sort(names)
	return names
}
