package sops

import (
	"regexp"
	"testing"
)

func TestPlaintextKeepsAFilesStructure(t *testing.T) {
	const text, number, yes = "ENC[AES256_GCM,data:YQ==,type:str]", "ENC[AES256_GCM,data:YQ==,type:int]", "ENC[AES256_GCM,data:dHJ1ZQ==,type:bool]"
	for _, test := range []struct{ name, content, want string }{
		{"values.yaml", "db:\n  port: " + number + "\n  tls: " + yes + "\n  user: " + text + "\nsops:\n  mac: " + text, "db:\n  port: 1\n  tls: true\n  user: P\n"},
		{".env", "A=" + text + "\r\nB=plain\r\nsops_mac=" + text, "A=P\nB=plain\n"},
		{"key.pem", `{"data": "` + text + `", "sops": {"mac": "` + text + `"}}`, "P"},
		{".dockerconfigjson", `{"auths": {}, "sops": {"mac": "` + text + `"}}`, `{"auths":{"P.invalid":{}}}`},
	} {
		file := File{test.name, []byte(test.content)}
		got := regexp.MustCompile(`placeholder-\w+`).ReplaceAllString(string(file.Plaintext()), "P")
		if got != test.want || !IsEncrypted(file.Content) {
			t.Errorf("%s: want %q, got %q", test.name, test.want, got)
		}
	}
}
