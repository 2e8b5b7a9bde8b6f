package load

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/fgtime/fgtime/props"
)

// A jsonReader goes by tokens, because unmarshalling hides a duplicate key.
type jsonReader struct {
	*document
	file    string
	text    []byte
	decoder *json.Decoder
	counted int // bytes of text that have been counted into line
	line    int
}

func readJSON(d *document, file string, text []byte) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	r := &jsonReader{document: d, file: file, text: text, decoder: json.NewDecoder(bytes.NewReader(text)), line: 1}
	r.decoder.UseNumber()
	first, err := r.token()
	if err != nil {
		return err
	}
	switch {
	case first == json.Delim('[') && d.listKey != "":
		err = r.array("/" + d.listKey)
	case first == json.Delim('{'):
		err = r.object("/")
	default:
		err = fmt.Errorf("%s: the top must be an object", r.place())
	}
	if err != nil {
		return err
	}
	if _, err := r.decoder.Token(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: text after the closing brace", r.place())
	}
	return nil
}

func (r *jsonReader) place() string {
	offset := int(r.decoder.InputOffset())
	r.line += bytes.Count(r.text[r.counted:offset], []byte("\n"))
	r.counted = offset
	return at(r.file, r.line)
}

func (r *jsonReader) token() (json.Token, error) {
	token, err := r.decoder.Token()
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, fmt.Errorf("%s: the file ends too early", r.place())
	case err != nil:
		return nil, fmt.Errorf("%s: %w", r.place(), err)
	}
	return token, nil
}

func (r *jsonReader) object(path string) error {
	seen := keys{}
	for {
		token, err := r.token()
		key, isKey := token.(string)
		if !isKey && err == nil && len(seen) == 0 {
			return r.empty(path, r.place())
		} else if !isKey {
			return err
		}
		child, err := r.child(path, key, r.place())
		if err == nil {
			err = seen.claim(child, r.place())
		}
		if err == nil {
			token, err = r.token()
		}
		if err == nil {
			err = r.value(child, token)
		}
		if err != nil {
			return err
		}
	}
}

func (r *jsonReader) array(path string) error {
	for i := 0; ; i++ {
		token, err := r.token()
		if token == json.Delim(']') && i == 0 {
			return r.empty(path, r.place())
		} else if err != nil || token == json.Delim(']') {
			return err
		}
		if token == json.Delim('[') {
			return nestedList(path, r.place())
		}
		child, err := r.item(path, i, r.place())
		if err == nil {
			err = r.value(child, token)
		}
		if err != nil {
			return err
		}
	}
}

func (r *jsonReader) value(path string, token json.Token) error {
	var v props.Value
	switch x := token.(type) {
	case json.Delim:
		if x == '[' {
			return r.array(path)
		}
		return r.object(path)
	case json.Number:
		v, _ = number(x.String()) // Out of range, it is an infinity.
		return r.add(path, v, x.String(), r.place())
	case bool:
		v = props.Of(x)
	case string:
		v = props.Of(x)
	}
	return r.add(path, v, v.String(), r.place())
}
