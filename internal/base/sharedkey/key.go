// Package sharedkey holds the secret that the members of a rig have in common.
package sharedkey

import (
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/base/files"
)

const (
	size        = 32
	prefix      = "fgtime-key-"
	version     = "1-"
	checkSize   = 2
	maxFileSize = 16 << 10
)

// A Key is a 256-bit secret. No verb of package fmt and no encoder shows it.
// The zero Key is no key.
type Key struct {
	// The secret is inside a closure, where reflection cannot reach it.
	secret func() []byte
}

func newKey(secret []byte) Key { return Key{func() []byte { return secret }} }

// Generate returns a new random key.
func Generate() Key {
	secret := make([]byte, size)
	_, _ = rand.Read(secret) // It never fails.
	return newKey(secret)
}

// IsZero reports whether k is no key.
func (k Key) IsZero() bool { return k.secret == nil }

// Derive returns 32 bytes for one purpose, such as "gossip", or nil if k is no
// key. They reveal neither k nor the bytes for any other purpose.
func (k Key) Derive(purpose string) []byte {
	if k.IsZero() {
		return nil
	}
	sub, _ := hkdf.Key(sha256.New, k.secret(), nil, "fgtime "+purpose, size) // Only a huge length fails.
	return sub
}

// String returns a fingerprint, by which people can tell keys apart.
func (k Key) String() string {
	if k.IsZero() {
		return "none"
	}
	return hex.EncodeToString(k.Derive("fingerprint")[:4])
}

// Export writes the secret as the one line of a key file. The line ends with a
// check sum, so that a typing mistake is not taken for another key.
func (k Key) Export(w io.Writer) error {
	if k.IsZero() {
		return errors.New("there is no key to write")
	}
	_, err := fmt.Fprintf(w, "%s%s%x%x\n", prefix, version, k.secret(), k.Derive("check")[:checkSize])
	return err
}

// Save writes a new key file that only its owner can read. It overwrites nothing.
func (k Key) Save(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(k.Export(file), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

const concealed = "(a key)"

// Conceal returns path, or a stand-in if it is a key that was given by mistake.
func Conceal(path string) string {
	if strings.HasPrefix(strings.ToLower(path), prefix+version) && len(path) > 2*size {
		return concealed
	}
	return path
}

// Read reads a key file. Blank lines, # comments, spaces, quotes and letter case
// do not matter. An empty path gives no key. Errors never quote the file.
func Read(path string) (Key, error) {
	if path == "" {
		return Key{}, nil
	}
	if Conceal(path) == concealed {
		return Key{}, errors.New("key file: give the path of a file, not the key itself")
	}
	text, err := files.ReadText(path, maxFileSize)
	if err != nil {
		return Key{}, fmt.Errorf("key file %w", err)
	}
	key, err := parse(string(text))
	if err != nil {
		return Key{}, fmt.Errorf("key file %s: %w", path, err)
	}
	return key, nil
}

// Load is [Read], and warns if other users can read the file.
func Load(path string, log zerolog.Logger) (Key, error) {
	key, err := Read(path)
	if err != nil {
		return key, err
	}
	if info, err := os.Stat(path); err == nil && files.OthersCanRead(info) {
		log.Warn().Str("file", path).Msg("other users can read the key file, and so control the rig; run chmod 600 on it")
	}
	return key, nil
}

func parse(text string) (Key, error) {
	var key Key
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		line = strings.Trim(strings.Join(strings.Fields(line), ""), "\"'\x1a")
		if line == "" {
			continue
		}
		next, err := parseLine(strings.ToLower(line))
		if err != nil {
			return Key{}, fmt.Errorf("line %d: %w", i+1, err)
		}
		if !key.IsZero() {
			return Key{}, fmt.Errorf("line %d: a second key; keep only one", i+1)
		}
		key = next
	}
	if key.IsZero() {
		return Key{}, errors.New("no key in it; make one with `fgtime keygen`")
	}
	return key, nil
}

func parseLine(line string) (Key, error) {
	line, ok := strings.CutPrefix(line, prefix)
	if !ok {
		return Key{}, errors.New("not a key from `fgtime keygen`, which starts with " + prefix)
	}
	line, ok = strings.CutPrefix(line, version)
	if !ok {
		return Key{}, errors.New("a key of a version that this fgtime does not know")
	}
	raw, err := hex.DecodeString(line)
	if err != nil || len(raw) != size+checkSize {
		return Key{}, fmt.Errorf("the key is cut short or damaged: %d hexadecimal digits must follow %s",
			2*(size+checkSize), prefix+version)
	}
	key := newKey(raw[:size])
	if string(key.Derive("check")[:checkSize]) != string(raw[size:]) {
		return Key{}, errors.New("the key's check sum is wrong; copy the file again")
	}
	return key, nil
}
