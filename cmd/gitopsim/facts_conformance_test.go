//go:build conformance

package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/gitopsim/gitopsim/internal/realcluster"
)

// TestFactsConformance takes the facts of a real kube-apiserver, and checks changes against them.
func TestFactsConformance(t *testing.T) {
	const token = "PLANTED-administrator"
	server := realcluster.Start(t, token, "--unsafe-no-fsync")
	runFactsScript(t, true, func(ts *testscript.TestScript, _ bool, _ []string) {
		ts.Check(clientcmd.WriteToFile(clientcmdapi.Config{
			Clusters:       map[string]*clientcmdapi.Cluster{"real": {Server: server.URL, CertificateAuthorityData: server.CACert}},
			AuthInfos:      map[string]*clientcmdapi.AuthInfo{"real": {Token: token}},
			Contexts:       map[string]*clientcmdapi.Context{"real": {Cluster: "real", AuthInfo: "real"}},
			CurrentContext: "real",
		}, ts.Getenv("KUBECONFIG")))
	})
}
