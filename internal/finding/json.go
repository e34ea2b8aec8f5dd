package finding

import "encoding/json"

type jsonFinding struct {
	Severity Severity `json:"severity"`
	Code     Code     `json:"code"`
	Message  string   `json:"message"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Column   int      `json:"column"`
	Cluster  string   `json:"cluster"`
	Service  string   `json:"service"`
}

// MarshalJSON writes the public form: sorted, with every field present, and never null.
func (l List) MarshalJSON() ([]byte, error) {
	out := make([]jsonFinding, 0, len(l))
	for _, f := range l.Sorted() {
		out = append(out, jsonFinding{f.Severity, f.Code, f.Sentence(), f.Pos.File, f.Pos.Line, f.Pos.Column, f.Cluster, f.Service})
	}
	return json.Marshal(out)
}
