package argocd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/reconciler"
)

func manifestsCommand() command {
	cmd := appCommand(&cobra.Command{
		Use: "manifests APPNAME", Short: "Print an application's manifests", Args: cobra.ExactArgs(1),
		Example: "  argocd app manifests guestbook\n  argocd app manifests guestbook --source live",
	})
	source, revisions := cmd.Flags().String("source", "git", "which manifests to print: git or live"), addRevisionFlags(cmd.Flags())
	cmd.run = func(s *session, args []string) error {
		inspection, err := s.inspect(args[0])
		if err != nil {
			return err
		}
		resources, manifestOf := inspection.Report.Resources, func(r reconciler.Resource) *unstructured.Unstructured { return r.Live }
		switch *source {
		case "live":
		case "git":
			manifestOf = func(r reconciler.Resource) *unstructured.Unstructured { return r.Desired }
			resources, err = s.comparedResources(inspection, revisions)
		default:
			err = failuref("Unknown source type '%s'", *source)
		}
		if err != nil {
			return err
		}
		for _, r := range resources {
			if object := manifestOf(r); object != nil {
				fmt.Fprintf(s.out, "---\n%s\n", strings.Join(yamlLines(object), ""))
			}
		}
		return nil
	}
	return cmd
}
