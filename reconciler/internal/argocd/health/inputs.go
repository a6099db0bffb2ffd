package health

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// This file tells shortcuts what a health check may depend on. A Lua script reaches a global or a field only by writing
// its name, or through one of a few functions whose names it must write, so the words of a script bound what it reads.
var (
	reachesClock = regexp.MustCompile(`\b(os|require|_G|getfenv|load|loadstring)\b`)
	// A poll's write changes reconciledAt and the metadata that every write changes.
	reachesPollFields = regexp.MustCompile(`\b(reconciledAt|generation|resourceVersion|managedFields|pairs|next|rawget|gsub|load|loadstring)\b`)
	literalIndex      = regexp.MustCompile(`\[(\d+|"[^"\\]*"|'[^'\\]*')\]`)
)

// Repeatable reports whether an object's health depends on nothing but the object and the settings.
func (c Checker) Repeatable(object Object) bool {
	script, found := c.script(kindOf(object))
	return !found || !c.mayAssume(object) && !reachesClock.MatchString(script.source)
}

// IgnoresPolls reports whether a write of nothing but status.reconciledAt leaves the health of a kind's objects the same.
func (c Checker) IgnoresPolls(kind schema.GroupKind) bool {
	script, _ := c.script(kind)
	return !reachesPollFields.MatchString(script.source) && !strings.Contains(literalIndex.ReplaceAllString(script.source, ""), "[")
}
