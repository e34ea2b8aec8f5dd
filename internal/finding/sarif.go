package finding

import (
	"cmp"
	"encoding/json"
	"io"
	"net/url"
	"slices"
	"strings"
)

// SARIF is a run's findings in the Static Analysis Results Interchange Format, version 2.1.0.
type SARIF struct {
	Findings List
	Version  string // of wavegen
	Prefix   string // the repository's path in Git
	Failure  string // why the run could not be made
}

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations"`
	// A failed run has no results, which a reader must not take for an empty list.
	Results []sarifResult `json:"results,omitzero"`
}

type sarifDriver struct {
	Name    string      `json:"name"`
	Version string      `json:"version"`
	Rules   []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID               Code      `json:"id"`
	ShortDescription sarifText `json:"shortDescription"`
}

type sarifInvocation struct {
	Successful    bool          `json:"executionSuccessful"`
	Notifications []sarifResult `json:"toolExecutionNotifications,omitempty"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifResult struct {
	Rule      Code            `json:"ruleId,omitempty"`
	Level     Severity        `json:"level"`
	Message   sarifText       `json:"message"`
	Locations []sarifLocation `json:"locations,omitempty"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			Line   int `json:"startLine,omitempty"`
			Column int `json:"startColumn,omitempty"`
		} `json:"region,omitzero"`
	} `json:"physicalLocation"`
}

// Write prints the log.
func (s SARIF) Write(w io.Writer) error {
	// Brackets would make a link of users' text.
	text := strings.NewReplacer("[", `\[`, "]", `\]`)
	run := sarifRun{Invocations: []sarifInvocation{{Successful: s.Failure == ""}}}
	if s.Failure == "" {
		run.Results = []sarifResult{}
	} else {
		run.Invocations[0].Notifications = []sarifResult{{Level: Error, Message: sarifText{text.Replace(s.Failure)}}}
	}
	rules := []sarifRule{}
	for _, g := range s.Findings.Grouped() {
		if rule := (sarifRule{g.Code, sarifText{strings.ReplaceAll(string(g.Code), "-", " ")}}); !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
		// GitHub refuses a log in which a result has no location.
		var at sarifLocation
		at.Physical.Artifact.URI = (&url.URL{Path: cmp.Or(s.Prefix+g.Pos.File, ".")}).String()
		if g.Pos.Line > 0 {
			at.Physical.Region.Line, at.Physical.Region.Column = g.Pos.Line, g.Pos.Column
		}
		run.Results = append(run.Results, sarifResult{g.Code, g.Severity, sarifText{text.Replace(g.sentence())}, []sarifLocation{at}})
	}
	run.Tool.Driver = sarifDriver{"wavegen", s.Version, rules}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}
