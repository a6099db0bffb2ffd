package argocd

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim"
)

// createResponse is the response to a request that creates an Application or a project.
type createResponse struct {
	Outcome sim.Outcome `json:"outcome"`
}

type createFlags struct {
	*editFlags
	name, sourceName            string
	labels, annotations         []string
	upsert, finalizer, validate bool
}

func createCommand() command {
	cmd := appCommand(&cobra.Command{
		Use: "create APPNAME", Short: "Create an application", Args: cobra.MaximumNArgs(1),
		Example: `  argocd app create guestbook --repo https://git.example.com/demo/guestbook.git --path guestbook \
    --dest-server https://kubernetes.default.svc --dest-namespace guestbook
  argocd app create -f application.yaml --upsert`,
	})
	f := cmd.Flags()
	o := &createFlags{editFlags: specFlags(f)}
	file := f.StringP("file", "f", "", "read applications from this `file`; - is standard input")
	f.StringVar(&o.name, "name", "", "the application's name, if it is not given as an argument")
	f.StringVar(&o.sourceName, "source-name", "", "a name for the source")
	f.StringArrayVarP(&o.labels, "label", "l", nil, "a `KEY=VALUE` label (repeatable)")
	f.StringArrayVar(&o.annotations, "annotations", nil, "a `KEY=VALUE` annotation (repeatable)")
	f.BoolVar(&o.upsert, "upsert", false, "update the application if it already exists with a different spec")
	f.BoolVar(&o.finalizer, "set-finalizer", false, "add the finalizer that deletes the application's resources with it")
	f.BoolVar(&o.validate, "validate", true, "reject a source that cannot be rendered")
	cmd.listRoute = ""
	cmd.run = func(s *session, args []string) (err error) {
		apps := []*api.Application{{}}
		if *file != "" {
			apps, err = readManifests[api.Application](s, *file, api.ApplicationKind.Kind)
		}
		if len(args) > 0 {
			o.name = args[0]
		}
		for i := 0; err == nil && i < len(apps); i++ {
			err = s.create(apps[i], o)
		}
		return err
	}
	return cmd
}

func (s *session) create(app *api.Application, o *createFlags) error {
	namespace, name := s.splitName(o.name)
	if app.Name != "" && name != "" && name != app.Name {
		return errorf("app name '%s' does not match app spec metadata.name '%s'", name, app.Name)
	}
	app.Namespace, app.Name = cmp.Or(app.Namespace, namespace), cmp.Or(app.Name, name)
	if err := cmp.Or(o.apply(&app.Spec, sourceChoice{}), putPairs(&app.Labels, o.labels), putPairs(&app.Annotations, o.annotations)); err != nil {
		return err
	}
	if o.sourceName != "" && app.Spec.Source != nil {
		app.Spec.Source.Name = o.sourceName
	}
	if o.finalizer {
		upsertBy(&app.Finalizers, api.FinalizerResources, identity)
	}
	var response createResponse
	if err := s.post(appsRoute, sim.CreateRequest{Application: *app, Upsert: o.upsert, Validate: &o.validate}, &response); err != nil {
		return err
	}
	fmt.Fprintf(s.out, "application '%s' %s\n", app.Name, response.Outcome)
	return nil
}

func putPairs(entries *map[string]string, pairs []string) error {
	for _, pair := range pairs {
		key, value, err := splitPair(pair)
		if err != nil {
			return err
		}
		putEntry(entries, key, value)
	}
	return nil
}
