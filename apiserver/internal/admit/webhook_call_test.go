package admit

import "testing"

func TestOnlyLoopbackURLsAreCalled(t *testing.T) {
	for url, want := range map[string]bool{
		"https://127.0.0.1:8443/admit":  true,
		"https://127.8.0.1":             true,
		"https://[::1]:8443":            true,
		"https://LocalHost:8443":        true,
		"https://192.0.2.1":             false,
		"https://0.0.0.0:8443":          false,
		"https://localhost.example.com": false,
		"https://127.0.0.1.example.com": false,
		"https://127.0.0.1@example.com": false,
		"https://%":                     false,
	} {
		if got := isLoopback(url); got != want {
			t.Errorf("isLoopback(%q) = %t, want %t", url, got, want)
		}
	}
}

func TestANameMustResolveToLoopback(t *testing.T) {
	for address, want := range map[string]bool{"127.0.0.1:443": true, "[::1]:443": true, "192.0.2.1:443": false, "[2001:db8::1]:443": false} {
		if err := onlyLoopback("tcp", address, nil); (err == nil) != want {
			t.Errorf("onlyLoopback(%q) = %v, want allowed: %t", address, err, want)
		}
	}
}
