package scenario

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
)

var wordSyntax = regexp.MustCompile(`[A-Za-z]+`)

// editDistance counts the insertions, deletions, replacements and swaps of neighbours that turn a into b. It
// ignores case.
func editDistance(a, b string) int {
	a, b = strings.ToLower(a), strings.ToLower(b)
	twoBack, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		twoBack, previous, row = previous, row, twoBack
		row[0] = i
		for j := 1; j <= len(b); j++ {
			row[j] = min(previous[j], row[j-1], previous[j-1]) + 1
			if a[i-1] == b[j-1] {
				row[j] = previous[j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], twoBack[j-2]+1)
			}
		}
	}
	return row[len(b)]
}

// nearest returns the candidate that is spelt most like written, or "" if none is close.
func nearest(written string, candidates iter.Seq[string]) string {
	best, limit := "", len(written)/3
	for _, candidate := range slices.Sorted(candidates) {
		if distance := editDistance(written, candidate); distance <= limit {
			best, limit = candidate, distance-1
		}
	}
	return best
}

// didYouMean returns the end of a message that suggests the nearest candidate, or "" if none is close.
func didYouMean(written string, candidates []string) string {
	if best := nearest(written, slices.Values(candidates)); best != "" {
		return fmt.Sprintf("; did you mean %s?", best)
	}
	return ""
}

// misspeltWord returns the word of written that is one keystroke away from the same word of actual, if the two
// differ in nothing else. For "shop-wbe" and "shop-web" it returns "wbe". Digits and words of one or two letters
// tell siblings apart, as in "db-0" and "db-1" or "zone-a" and "zone-b", so for those it returns "".
func misspeltWord(written, actual string) string {
	if len(written) > len(actual)+1 || len(actual) > len(written)+1 ||
		wordSyntax.ReplaceAllString(written, "a") != wordSyntax.ReplaceAllString(actual, "a") {
		return ""
	}
	misspelt, actualWords := "", wordSyntax.FindAllString(actual, -1)
	for i, word := range wordSyntax.FindAllString(written, -1) {
		switch {
		case word == actualWords[i]:
		case misspelt != "" || len(actualWords[i]) < 3 || editDistance(word, actualWords[i]) > 1:
			return ""
		default:
			misspelt = word
		}
	}
	return misspelt
}
