package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

func TestFacts(t *testing.T) { runFactsScript(t, false, scriptUp) }

// runFactsScript runs the script of gitopsim facts against the cluster that up starts. Besides TestScript's commands,
// it has the condition [real], and:
//
//	login FILE      write a kubeconfig with the token that the last program printed
func runFactsScript(t *testing.T, isReal bool, up func(*testscript.TestScript, bool, []string)) {
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/facts.txtar"},
		Setup: setUpScript,
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"up": up, "login": scriptLogin, "replace": scriptReplace, "status": scriptStatus},
		Condition: func(name string) (bool, error) {
			if name != "real" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return isReal, nil
		},
	})
}

func scriptLogin(ts *testscript.TestScript, _ bool, args []string) {
	config, err := clientcmd.LoadFromFile(ts.Getenv("KUBECONFIG"))
	ts.Check(err)
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{Token: strings.TrimSpace(ts.ReadFile("stdout"))}
	ts.Check(clientcmd.WriteToFile(*config, ts.MkAbs(args[0])))
}
