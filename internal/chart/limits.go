package chart

import "github.com/wavegen-dev/wavegen/internal/limit"

// longestText bounds the string that one call of a template function makes.
const longestText = limit.FileSize

func checkText(length int) error {
	if length > longestText {
		return limit.Exceeded("a template makes a text longer than the limit of %d MiB", longestText>>20)
	}
	return nil
}
