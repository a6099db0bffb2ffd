package argocd

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/cli"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim"
)

func diffCommand() command {
	cmd := appCommand(&cobra.Command{
		Use: "diff APPNAME", Short: "Show how live resources differ from their source; the exit status is 1 if they do", Args: cobra.ExactArgs(1),
		Example: "  argocd app diff guestbook --refresh\n  argocd app diff guestbook --revision v2",
	})
	f := cmd.Flags()
	refresh, revisions := addRefreshFlags(f), addRevisionFlags(f)
	useExitCode, status := f.Bool("exit-code", true, "exit with --diff-exit-code if there is a difference"), f.Int("diff-exit-code", int(exitFailure), "the exit `status` for a difference")
	cmd.run = func(s *session, args []string) error {
		inspection, err := refresh.inspect(s, args[0], &waitOptions{})
		if err != nil {
			return err
		}
		resources, err := s.comparedResources(inspection, revisions)
		if err != nil {
			return err
		}
		resources = slices.DeleteFunc(resources, func(r reconciler.Resource) bool {
			return r.Hook || !r.Differs && (r.Desired == nil) == (r.Live == nil)
		})
		for _, r := range resources {
			fmt.Fprintf(s.out, "\n===== %s/%s %s/%s ======\n", r.Ref.Group, r.Ref.Kind, r.Ref.Namespace, r.Ref.Name)
			printDiff(s.out, yamlLines(cmp.Or(r.Normalized, r.Live)), yamlLines(cmp.Or(r.Predicted, r.Desired)))
		}
		if len(resources) > 0 && *useExitCode {
			return cli.ExitStatus(*status)
		}
		return nil
	}
	return cmd
}

// comparedResources returns an Application's resources, compared at the revisions that the flags give. If the
// comparison could not be made, it returns an error, so that the result does not look like an empty diff.
func (s *session) comparedResources(inspection *sim.Inspection, flags *revisionFlags) ([]reconciler.Resource, error) {
	app := inspection.Application
	revisions, err := flags.forSources(&app.Spec)
	if err == nil && revisions != nil {
		inspection, err = s.inspect(app.QualifiedName(), revisions...)
	}
	switch {
	case err != nil:
		return nil, err
	case inspection.Report.SourceError != nil:
		return nil, errorf("%s", inspection.Report.SourceError.Message)
	case inspection.Report.Server == "":
		reasons := mapToStrings(app.Status.Conditions, func(c api.ApplicationCondition) string { return c.Message })
		return nil, errorf("application spec for %s is invalid: %s", app.Name, strings.Join(reasons, ";"))
	}
	return inspection.Report.Resources, nil
}

func yamlLines(object *unstructured.Unstructured) []string {
	if object == nil {
		return nil
	}
	text, _ := yaml.Marshal(object.Object) // cannot fail: the object was decoded from JSON
	return slices.Collect(strings.Lines(string(text)))
}

// printDiff writes a diff in the default format of diff(1).
func printDiff(out io.Writer, before, after []string) {
	// An empty range is written as the number of the line before it.
	span := func(from, to int) string {
		if to-from > 1 {
			return fmt.Sprintf("%d,%d", from+1, to)
		}
		return fmt.Sprint(to)
	}
	verbs := map[byte]string{'i': "a", 'd': "d", 'r': "c"}
	for _, op := range difflib.NewMatcherWithJunk(before, after, false, nil).GetOpCodes() {
		verb, differs := verbs[op.Tag]
		if !differs {
			continue
		}
		fmt.Fprintln(out, span(op.I1, op.I2)+verb+span(op.J1, op.J2))
		for _, line := range before[op.I1:op.I2] {
			fmt.Fprint(out, "< ", line)
		}
		if verb == "c" {
			fmt.Fprintln(out, "---")
		}
		for _, line := range after[op.J1:op.J2] {
			fmt.Fprint(out, "> ", line)
		}
	}
}
