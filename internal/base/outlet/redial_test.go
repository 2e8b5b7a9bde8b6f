package outlet

import (
	"context"
	"net"
	"testing"
)

func TestALinkIsNotUpMerelyBecauseItIsConnected(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	var health Health
	var connected State
	Redial(ctx, listener.Addr().String(), &health, func(net.Conn) error {
		connected, _ = health.State()
		hangUp()
		return nil
	})
	if connected != Waiting {
		t.Errorf("before its peer has said anything, the link is %q", connected)
	}
}
