// Package export writes an FMI 2 co-simulation FMU that makes its importer a stepped participant.
package export

import (
	"archive/zip"
	"bytes"
	"context"
	"embed"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/fgtime/fgtime/clients"
	"github.com/fgtime/fgtime/internal/base/cc"
	"github.com/fgtime/fgtime/internal/cosim/fmu/archive"
)

//go:embed templates
var templates embed.FS

// Write writes the FMU to w. It returns the folder of binaries/ that has its library,
// or "" if there is no C compiler, and so the FMU has only sources.
func (m *Model) Write(ctx context.Context, w io.Writer) (platform string, err error) {
	folder, err := os.MkdirTemp("", "fgtime-export-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	if err := m.writeSources(folder); err != nil {
		return "", err
	}
	platform, err = m.compile(ctx, folder)
	if err != nil {
		return "", err
	}
	zipped := zip.NewWriter(w)
	return platform, errors.Join(zipped.AddFS(os.DirFS(folder)), zipped.Close())
}

func (m *Model) writeSources(folder string) error {
	if err := os.Mkdir(filepath.Join(folder, "sources"), 0o755); err != nil {
		return err
	}
	var errs []error
	write := func(name string) func([]byte, error) {
		return func(content []byte, err error) {
			errs = append(errs, err, os.WriteFile(filepath.Join(folder, name), content, 0o644))
		}
	}
	write("modelDescription.xml")(m.fill("templates/modelDescription.xml.tmpl"))
	write("sources/model.h")(m.fill("templates/model.h.tmpl"))
	write("sources/" + m.Identifier + ".c")(fs.ReadFile(templates, "templates/participant.c"))
	write("sources/fgtime_participant.h")(fs.ReadFile(clients.C, "c/fgtime_participant.h"))
	return errors.Join(errs...)
}

func (m *Model) fill(name string) ([]byte, error) {
	var text bytes.Buffer
	err := template.Must(template.ParseFS(templates, name)).Execute(&text, m)
	return text.Bytes(), err
}

// compile builds the library for the system that the compiler aims at, which need not be this one.
func (m *Model) compile(ctx context.Context, folder string) (platform string, err error) {
	compiler, err := cc.Find()
	if errors.Is(err, cc.ErrNone) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	system, err := compiler.System(ctx)
	if err != nil {
		return "", err
	}
	narrow, err := compiler.Is32Bit(ctx)
	if err != nil {
		return "", err
	}
	p := archive.PlatformOf(system, "")
	if narrow {
		p.FMI2 = strings.TrimSuffix(p.FMI2, "64") + "32"
	}
	library := filepath.Join(folder, "binaries", p.FMI2, m.Identifier+p.Extension)
	if err := os.MkdirAll(filepath.Dir(library), 0o755); err != nil {
		return "", err
	}
	args := []string{filepath.Join(folder, "sources", m.Identifier+".c")}
	if system == "windows" {
		args = append(args, "-lws2_32")
	}
	return p.FMI2, compiler.Library(ctx, library, args...)
}
