package share

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"math/big"

	"github.com/fgtime/fgtime/internal/base/sharedkey"
)

// tlsConfig returns the settings for both ends of a connection, or nil if the rig has no key.
// Every member derives the same signing key, and accepts only a peer that proves to have it.
func tlsConfig(key sharedkey.Key) (*tls.Config, error) {
	if key.IsZero() {
		return nil, nil
	}
	private := ed25519.NewKeyFromSeed(key.Derive("share"))
	public := private.Public().(ed25519.PublicKey)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
		ClientAuth:   tls.RequireAnyClientCert,
		// Names and dates mean nothing here. VerifyConnection checks the key in their place.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !public.Equal(state.PeerCertificates[0].PublicKey) {
				return errors.New("the peer does not have the rig's key")
			}
			return nil
		},
		SessionTicketsDisabled: true,
	}, nil
}
