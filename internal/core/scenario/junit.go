package scenario

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/fgtime/fgtime/internal/base/files"
)

// These are the parts of JUnit's XML that CI systems read.
type (
	junitReport struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		Name     string      `xml:"name,attr"`
		Tests    int         `xml:"tests,attr"`
		Failures int         `xml:"failures,attr"`
		Errors   int         `xml:"errors,attr"`
		Skipped  int         `xml:"skipped,attr"`
		Cases    []junitCase `xml:"testcase"`
	}
	junitCase struct {
		Name    string     `xml:"name,attr"`
		Class   string     `xml:"classname,attr"`
		File    string     `xml:"file,attr,omitempty"`
		Line    string     `xml:"line,attr,omitempty"`
		Failure *junitNote `xml:"failure"`
		Error   *junitNote `xml:"error"`
		Skipped *junitNote `xml:"skipped"`
	}
	junitNote struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

// writeJUnit writes a test case for each check, and one more if the session itself has failed.
func writeJUnit(out io.Writer, scenario string, results []result, fault error) error {
	suite := junitSuite{Name: scenario}
	for _, r := range results {
		colon := strings.LastIndexByte(r.place, ':')
		c := junitCase{Name: cmp.Or(r.name, r.String()), Class: scenario, File: r.place[:colon], Line: r.place[colon+1:]}
		if r.failure != "" {
			c.Failure = &junitNote{r.failure, r.failure}
			suite.Failures++
		} else if r.unreached != "" {
			c.Skipped = &junitNote{Message: r.unreached}
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, c)
	}
	if fault != nil {
		suite.Cases = append(suite.Cases, junitCase{Name: "the run", Class: scenario, Error: &junitNote{fault.Error(), fault.Error()}})
		suite.Errors++
	}
	suite.Tests = len(suite.Cases)
	text, err := xml.MarshalIndent(junitReport{Suite: suite}, "", "  ")
	_, errWrite := io.WriteString(out, xml.Header+string(text)+"\n")
	return errors.Join(err, errWrite)
}

// isJUnit reports whether a file is a report of an earlier run, which the next may replace.
func isJUnit(path string) bool {
	file, err := files.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 256)) // A file that cannot be read is not replaced.
	return bytes.Contains(head, []byte("<testsuite"))
}
