package argocd

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, group := range Commands("gitopsim", func(*cobra.Command) Cluster { return nil }) {
		for _, cmd := range group.Commands() {
			if !strings.HasPrefix(cmd.Example, "  gitopsim "+cmd.CommandPath()) {
				t.Errorf("%s has the example %q", cmd.CommandPath(), cmd.Example)
			}
		}
	}
}

func TestDiffUsesTheDefaultFormat(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"a b c", "a b c", ""},
		{"a b c", "a x c", "2c2\n< b\n---\n> x\n"},
		{"a b c d", "a d", "2,3d1\n< b\n< c\n"},
		{"", "a b", "0a1,2\n> a\n> b\n"},
	} {
		asLines := func(words string) []string {
			return mapToStrings(strings.Fields(words), func(word string) string { return word + "\n" })
		}
		var got strings.Builder
		printDiff(&got, asLines(c.before), asLines(c.after))
		if got.String() != c.want {
			t.Errorf("%q to %q gives %q, want %q", c.before, c.after, got.String(), c.want)
		}
	}
}

func TestResourceFilter(t *testing.T) {
	web := apiserver.Ref{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}
	for patterns, want := range map[string]bool{
		"":                          true,
		"apps:Deployment:web":       true,
		"apps:Deployment:shop/web":  true,
		"apps:Deployment:other/web": false,
		":Service:web":              false,
		"!:Service:*":               true,
		"*:*:* !apps:*:web":         false,
	} {
		var s resourceFilter
		for pattern := range strings.FieldsSeq(patterns) {
			if err := s.Set(pattern); err != nil {
				t.Fatal(err)
			}
		}
		if s.includes(web) != want {
			t.Errorf("%q has %s: %t, want %t", patterns, web, !want, want)
		}
	}
}

func TestFlagsEditTheSpec(t *testing.T) {
	for _, c := range []struct {
		define                      func(*pflag.FlagSet) *editFlags
		args, before, want, wantErr string
	}{
		{
			define: specFlags, args: "--kustomize-image registry:5000/web:2 --kustomize-image db=other/db:1",
			before: "source: {kustomize: {images: ['registry:5000/web:1']}}", want: "source: {kustomize: {images: ['registry:5000/web:2', 'db=other/db:1']}}",
		},
		{
			define: specFlags, args: "--sync-option !Validate=false --sync-option PruneLast=true --self-heal --sync-policy auto",
			before: "syncPolicy: {syncOptions: [Validate=false]}", want: "syncPolicy: {syncOptions: [PruneLast=true], automated: {selfHeal: true}}",
		},
		{define: specFlags, args: "--sync-retry-limit 0", before: "syncPolicy: {retry: {limit: 3}}", want: "syncPolicy: {}"},
		{define: specFlags, args: "--source-name b --revision v2", before: "sources: [{name: a}, {name: b}]", want: "sources: [{name: a}, {name: b, targetRevision: v2}]"},
		{define: specFlags, args: "--revision v2", before: "sources: [{name: a}, {name: b}]", wantErr: "Source position should be specified"},
		{define: specFlags, args: "-p colour", wantErr: "Expected KEY=VALUE"},
		{define: unsetFlags, args: "--values a.yaml", before: "source: {helm: {valueFiles: [a.yaml, b.yaml]}}", want: "source: {helm: {valueFiles: [b.yaml]}}"},
	} {
		t.Run(c.args, func(t *testing.T) {
			flags := pflag.NewFlagSet("", pflag.ContinueOnError)
			e, choice := c.define(flags), addSourceChoice(flags)
			if err := flags.Parse(strings.Fields(c.args)); err != nil {
				t.Fatal(err)
			}
			got := parseSpec(t, c.before)
			switch err := e.apply(got, *choice); {
			case c.wantErr != "" && (err == nil || !strings.Contains(err.Error(), c.wantErr)), c.wantErr == "" && err != nil:
				t.Errorf("got the error %v, want %q", err, c.wantErr)
			case err == nil && !cmp.Equal(parseSpec(t, c.want), got):
				t.Error(cmp.Diff(parseSpec(t, c.want), got))
			}
		})
	}
}

func parseSpec(t *testing.T, text string) *api.ApplicationSpec {
	spec := &api.ApplicationSpec{}
	if err := yaml.UnmarshalStrict([]byte(text), spec); err != nil {
		t.Fatal(err)
	}
	return spec
}
