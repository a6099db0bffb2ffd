package main

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

// junitSuite is a test suite in JUnit XML, the report format that CI systems read.
type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Summary string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func newJUnitMessage(text string) *junitMessage {
	summary, _, _ := strings.Cut(text, "\n")
	return &junitMessage{Summary: summary, Text: text}
}

func (s junitSuite) write(out io.Writer) error {
	s.Tests = len(s.Cases)
	for _, test := range s.Cases {
		if test.Failure != nil {
			s.Failures++
		}
	}
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: s}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%s%s\n", xml.Header, data)
	return err
}
