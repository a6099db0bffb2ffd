package wildcard

import "testing"

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{"", "", true}, {"", "a", false}, {"*", "", true}, {"?*", "", false}, {"?*", "a", true},
		{"*:latest", "ghcr.io/a/b:latest", true}, {"*:latest", "b:latest-1", false},
		{"a*b*c", "abxbxc", true}, {"a*b*c", "abxbx", false}, {"a**", "a", true},
		{"?", "é", true}, {"??", "é", false}, {"*a", "*ba", true},
	} {
		if got := Match(c.pattern, c.text); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.pattern, c.text, got)
		}
	}
}
