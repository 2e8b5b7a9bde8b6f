package record

import (
	"fmt"
	"testing"

	"github.com/fgtime/fgtime/props"
)

func TestAFolderMayHaveUpTo4096Values(t *testing.T) {
	for values, want := range map[int]string{
		4096: "<nil>", 4097: "--record /model: that makes 4097 values, over the limit of 4096",
	} {
		tree := props.New()
		records := Declare(tree)
		writes := []props.Write{{Path: "/sim/time/record/property", Value: props.Of("/model")}}
		for i := range values {
			writes = append(writes, props.Write{Path: fmt.Sprintf("/model/x[%d]", i), Value: props.Of(0.5)})
		}
		if err := tree.Apply(writes...); err != nil {
			t.Fatal(err)
		}
		if columns, err := records.Bind(tree); fmt.Sprint(err) != want || err == nil && len(columns.Names) != values {
			t.Errorf("%d values: got %v, want %s", values, err, want)
		}
	}
}
