package git

import "testing"

func TestResolveSubmoduleURL(t *testing.T) {
	for _, c := range [][3]string{
		{"https://example.com/org/shop.git", "../lib.git", "https://example.com/org/lib.git"},
		{"https://example.com/org/shop/", "../../other/lib", "https://example.com/other/lib"},
		{"https://example.com/org/shop", "./lib", "https://example.com/org/shop/lib"},
		{"ssh://git@example.com:2222/org/shop.git", "../lib.git", "ssh://git@example.com:2222/org/lib.git"},
		{"git@example.com:org/shop.git", "../../other/lib.git", "git@example.com:other/lib.git"},
		{"git@example.com:org/shop.git", "https://example.org/lib.git", "https://example.org/lib.git"},
	} {
		if got := resolveSubmoduleURL(c[0], c[1]); got != c[2] {
			t.Errorf("%s in %s is %s, want %s", c[1], c[0], got, c[2])
		}
	}
}
