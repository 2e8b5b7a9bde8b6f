package timemanager_test

import (
	"testing"

	"github.com/fgtime/fgtime/internal/testkit/short"
)

func TestMain(m *testing.M) {
	short.SkipExamples()
	m.Run()
}
