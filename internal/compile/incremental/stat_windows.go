package incremental

import "time"

// directory gives no facts, as stat has no time of last change here. Every part is read.
type directory struct{}

func openDirectory(string) *directory { return nil }

func (*directory) appendFacts([]byte, string) (_ []byte, changed time.Time, ok bool) {
	return nil, changed, false
}
