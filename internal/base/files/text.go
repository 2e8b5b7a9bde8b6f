package files

import (
	"bufio"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewTextReader returns r as a stream of UTF-8 without a byte order mark, in which
// every line ends with LF. Bytes that are not valid UTF-8 pass unchanged.
func NewTextReader(r io.Reader) io.Reader {
	in := bufio.NewReader(r)
	var text io.Reader = in
	// Two bytes decide, so that a live pipe with one short line is not kept waiting.
	switch head, _ := in.Peek(2); {
	case len(head) < 2:
	case head[0] == 0xff && head[1] == 0xfe, head[0] != 0 && head[1] == 0:
		text = transform.NewReader(in, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder())
	case head[0] == 0xfe && head[1] == 0xff, head[0] == 0 && head[1] != 0:
		text = transform.NewReader(in, unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder())
	case head[0] == 0xef:
		const bom = "\ufeff"
		if head, _ := in.Peek(len(bom)); string(head) == bom {
			_, _ = in.Discard(len(bom)) // Peeked, so it cannot fail.
		}
	}
	return &lineEnds{in: text}
}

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
