//go:build peers

package released_test

import (
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

func TestAMemberOfAnotherProtocolVersionIsRefusedAndToldWhy(t *testing.T) {
	t.Parallel()
	var here syncrig.Machine
	old := here.StartBinary(t, rig.Released(t), "--group", "0")
	joiner := syncrig.Start(t, "--join", old.Address("group"))
	if status := joiner.Wait(); status != 1 || !strings.Contains(joiner.Stderr(), "protocol") {
		t.Errorf("exit status %d: %s", status, joiner.Stderr())
	}

	founder := syncrig.Start(t, "--group", "0")
	here.StartBinary(t, rig.Released(t), "--join", founder.Address("group"))
	founder.AwaitLog("it speaks the group protocol fgtime/1")
}
