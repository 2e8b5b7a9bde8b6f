package files

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errNoBOM = errors.New("not text, or UTF-16 without a byte order mark: save it as UTF-8")

// NewTextReader returns r as UTF-8 in which every line ends with LF. A byte order mark selects
// UTF-8 or UTF-16, and is dropped. Without a mark, bytes that are not valid UTF-8 pass unchanged.
func NewTextReader(r io.Reader) io.Reader {
	text := bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	if head, _ := text.Peek(2); bytes.Count(head, []byte{0}) == 1 {
		return failingReader{errNoBOM}
	}
	return &lineEnds{in: text}
}

type failingReader struct{ err error }

func (f failingReader) Read([]byte) (int, error) { return 0, f.err }

// ReadText returns a regular file of at most limit bytes, decoded by [NewTextReader].
func ReadText(path string, limit int64) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	defer file.Close()
	raw := &io.LimitedReader{R: file, N: limit + 1}
	text, err := io.ReadAll(NewTextReader(raw))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, Cause(err))
	}
	if raw.N == 0 {
		return nil, fmt.Errorf("%s: larger than the limit of %d bytes", path, limit)
	}
	return text, nil
}

// lineEnds turns CR LF and a lone CR into LF.
type lineEnds struct {
	in      io.Reader
	afterCR bool
}

func (l *lineEnds) Read(p []byte) (int, error) {
	for {
		n, err := l.in.Read(p)
		kept := p[:0]
		for _, b := range p[:n] {
			switch {
			case b == '\r':
				kept = append(kept, '\n')
			case b != '\n' || !l.afterCR:
				kept = append(kept, b)
			}
			l.afterCR = b == '\r'
		}
		if len(kept) > 0 || n == 0 || err != nil {
			return len(kept), err
		}
	}
}
