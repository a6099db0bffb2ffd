// Package logring keeps the most recent lines of a controller's JSON log in the store.
package logring

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/gitopsim/gitopsim/store"
)

// length is the number of lines that a log keeps.
const length = 2000

// Ring is a ring buffer of log lines.
type Ring[Line any] struct {
	lines   store.Records[Line]
	written store.Records[int]
}

// In returns the ring that is kept in the named table, and in a second table with the suffix "-length".
func In[Line any](s *store.Store, table string) Ring[Line] {
	return Ring[Line]{store.RecordsIn[Line](s, table), store.RecordsIn[int](s, table+"-length")}
}

func slot(line int) string { return strconv.Itoa(line % length) }

// Add appends a line, and drops the oldest if the ring is full.
func (r Ring[Line]) Add(line Line) {
	written, _ := r.written.Get("", "")
	r.lines.Put("", slot(written), line)
	r.written.Put("", "", written+1)
}

// Lines returns the lines, oldest first.
func (r Ring[Line]) Lines() []Line {
	written, _ := r.written.Get("", "")
	var lines []Line
	for i := max(written-length, 0); i < written; i++ {
		line, _ := r.lines.Get("", slot(i))
		lines = append(lines, line)
	}
	return lines
}

// JSON encodes plain data on one line, as a logger does: without escaping "<", ">" and "&".
func JSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // plain data cannot fail to encode
	return strings.TrimSuffix(text.String(), "\n")
}
