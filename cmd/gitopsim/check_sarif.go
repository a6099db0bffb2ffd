package main

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/sim"
)

// These types are the part of SARIF 2.1.0 that the report uses.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Results []sarifResult `json:"results"`
	}
	sarifDriver struct {
		Name           string      `json:"name"`
		Version        string      `json:"version"`
		InformationURI string      `json:"informationUri"`
		Rules          []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID          string       `json:"id"`
		Description sarifMessage `json:"shortDescription"`
	}
	sarifMessage struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID       string             `json:"ruleId"`
		Level        string             `json:"level"`
		Message      sarifMessage       `json:"message"`
		Locations    []sarifLocation    `json:"locations"`
		Suppressions []sarifSuppression `json:"suppressions,omitempty"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifSuppression struct {
		Kind          string `json:"kind"`
		Justification string `json:"justification"`
	}
)

// unreadFileRule stands for the report's list of unread manifests, because every SARIF result needs a rule.
const unreadFileRule = "unread-file"

// escapeSARIF keeps text from being read as a link or as a placeholder.
var escapeSARIF = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

// checkSARIF makes a result of each finding that the change is responsible for. A result is an error if it keeps
// the exit status from being 0.
func checkSARIF(r *sim.Report) sarifLog {
	var run sarifRun
	run.Tool.Driver = sarifDriver{Name: "gitopsim", Version: programVersion(), InformationURI: "https://github.com/gitopsim/gitopsim", Rules: []sarifRule{}}
	run.Results = []sarifResult{}
	add := func(result sarifResult, explanation string) {
		run.Results = append(run.Results, result)
		if rule := (sarifRule{result.RuleID, sarifMessage{explanation}}); !slices.Contains(run.Tool.Driver.Rules, rule) {
			run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, rule)
		}
	}
	for _, f := range newFindings(r) {
		add(findingToSARIF(r, f), sim.ExplainRule(f.Rule))
	}
	for _, file := range unreadManifests(r) {
		result := sarifResult{RuleID: unreadFileRule, Level: "note", Message: sarifMessage{unreadFileText}, Locations: sarifLocations(file, 0)}
		add(result, "The change edits a manifest that no app reads.")
	}
	return sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}}
}

func findingToSARIF(r *sim.Report, f appFinding) sarifResult {
	text := escapeSARIF.Replace(plain(fullName(f.app) + ": " + f.Cause))
	if f.Remedy != "" {
		text += "\nFix: " + escapeSARIF.Replace(plain(f.Remedy))
	}
	// GitHub refuses a result that has no file, so a finding without one is put on its app, or on the configuration.
	place := f.Place
	if place.File == "" {
		place = f.app.Place
	}
	result := sarifResult{RuleID: f.Rule, Level: "warning", Message: sarifMessage{text}, Locations: sarifLocations(cmp.Or(place.File, ".gitopsim.yaml"), place.Line)}
	switch {
	case blocks(r, f.Finding):
		result.Level = "error"
	case f.Accepted != "":
		result.Level, result.Suppressions = "note", []sarifSuppression{{Kind: "external", Justification: plain(f.Accepted)}}
	}
	return result
}

func sarifLocations(file string, line int) []sarifLocation {
	var location sarifLocation
	location.Physical.Artifact.URI = (&url.URL{Path: file}).String()
	location.Physical.Region.StartLine = max(line, 1)
	return []sarifLocation{location}
}
