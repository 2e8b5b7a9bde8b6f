package archive

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/fgtime/fgtime/internal/base/files"
)

// maxLink is the longest target of a link, in bytes.
const maxLink = 4096

// Unpack writes the FMU's files into an empty folder. Nothing that it writes leads outside.
func (a *Archive) Unpack(folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	// Every FMU is told where its resources are, and some check that even if they have none.
	for _, name := range append([]string{"resources"}, a.folders...) {
		if err := root.MkdirAll(name, 0o700); err != nil {
			return unpackError(name, err)
		}
	}
	var links []string
	for name, entry := range a.entries {
		if err := unpackFile(root, name, entry); err != nil {
			return unpackError(name, err)
		}
		if entry.Mode()&fs.ModeSymlink != 0 && entry.UncompressedSize64 <= maxLink {
			links = append(links, name)
		}
	}
	return a.makeLinks(root, links)
}

func unpackError(name string, err error) error {
	return fmt.Errorf("unpacking %.80q: %w", name, files.Cause(err))
}

func unpackFile(root *os.Root, name string, entry *zip.File) error {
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

// makeLinks turns files that hold a link's target into links. One that leads to nothing in the FMU stays a file.
func (a *Archive) makeLinks(root *os.Root, links []string) error {
	for _, name := range links {
		target, err := root.ReadFile(name)
		if err = errors.Join(err, root.Remove(name)); err != nil {
			return unpackError(name, err)
		}
		_ = root.Symlink(string(target), name) // Windows may refuse, which the check below finds.
	}
	// A link may lead through others, so the check waits until all are there.
	for _, name := range links {
		if _, err := root.Stat(name); err == nil {
			continue
		}
		if strings.HasPrefix(name, "binaries/") && strings.HasPrefix(path.Base(name), a.Identifier+".") {
			return fmt.Errorf("its library %.80q is a link that leads to no file inside the FMU", name)
		}
		if err := root.RemoveAll(name); err != nil {
			return unpackError(name, err)
		}
		if err := unpackFile(root, name, a.entries[name]); err != nil {
			return unpackError(name, err)
		}
	}
	return nil
}
