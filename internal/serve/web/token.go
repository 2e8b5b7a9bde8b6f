package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"os"
	"strings"

	"github.com/fgtime/fgtime/internal/base/files"
)

const (
	tokenVariable      = "FGTIME_HTTP_TOKEN"
	minToken, maxToken = 16, 512
	maxTokenFile       = 4 << 10
)

// A token is only the hash of the secret, so nothing can print the secret.
type token [sha256.Size]byte

// readToken returns nil if there is none. The file beats the variable.
func readToken(file string, fromEnv bool) (*token, error) {
	if file != "" {
		text, err := files.ReadText(file, maxTokenFile)
		if err != nil {
			return nil, err
		}
		return parseToken(file, string(text))
	}
	if text := os.Getenv(tokenVariable); fromEnv && text != "" {
		return parseToken(tokenVariable, text)
	}
	return nil, nil
}

func parseToken(source, text string) (*token, error) {
	text = strings.TrimSpace(text)
	if strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return nil, fmt.Errorf("%s must hold one word of printable ASCII, and nothing else", source)
	}
	if len(text) < minToken || len(text) > maxToken {
		return nil, fmt.Errorf("%s holds %d characters, but must hold %d to %d", source, len(text), minToken, maxToken)
	}
	t := token(sha256.Sum256([]byte(text)))
	return &t, nil
}

// admits checks an Authorization header.
func (t *token) admits(header string) bool {
	scheme, text, _ := strings.Cut(header, " ")
	given := sha256.Sum256([]byte(strings.TrimSpace(text)))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(given[:], t[:]) == 1
}
