package helmrelease

import (
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/action"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/ssa"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
)

// syncHelmChart keeps the HelmChart that spec.chart describes, and deletes one that it no longer describes. A failure
// shows in no condition.
func (p *pass) syncHelmChart() outcome {
	var err error
	ref := sourceOf(p.Object)
	if p.Object.HasChartRef() || p.status.HelmChart != ref.Namespace+"/"+ref.Name {
		err = p.deleteHelmChart()
	}
	if err == nil && p.Object.HasChartTemplate() {
		if err := checkAccess(p.Object, p.flags); err != nil {
			p.keepCause(action.StepSpec, err) // as in Flux, only the log shows it
			return end(controller.Backoff(err))
		}
		err = p.applyHelmChart(ref)
	}
	if err != nil {
		p.keepCause(action.StepSource, action.About(FailedObject{Ref: ref}, err))
		return end(controller.Backoff(err))
	}
	return nil
}

func (p *pass) applyHelmChart(ref apiserver.Ref) error {
	helmChart, err := helmChartOf(p.Object)
	if err != nil {
		return err
	}
	before := p.Home.Get(ref)
	after, err := ssa.Apply(target.Client{Client: p.Client}, ssa.NewManifest(helmChart))
	if err != nil {
		err = fmt.Errorf("failed to run server-side apply: %w", &ssa.DryRunError{Object: ref, Cause: err})
		p.Event(corev1.EventTypeNormal, "HelmChartSyncErr", err.Error(), nil)
		return err
	}
	p.status.HelmChart = ref.Namespace + "/" + ref.Name
	source := p.Object.Spec.Chart.Spec.SourceRef
	subject := fmt.Sprintf("%s with SourceRef '%s/%s/%s'", health.Name(ref), source.Kind, ref.Namespace, source.Name)
	verb := "Configured"
	if before == nil {
		verb = "Created"
	} else if before.GetResourceVersion() == after.GetResourceVersion() {
		p.Info(subject + " is in-sync")
		return nil
	}
	p.Info(verb + " " + subject)
	p.Event(corev1.EventTypeNormal, "HelmChart"+verb, verb+" "+subject, nil)
	return nil
}

func helmChartOf(hr *helmv2.HelmRelease) (*unstructured.Unstructured, error) {
	template, ref := hr.Spec.Chart.Spec, sourceOf(hr)
	spec := sourcev1.HelmChartSpec{
		Chart: template.Chart, Version: template.Version, ReconcileStrategy: template.ReconcileStrategy,
		SourceRef:   sourcev1.LocalHelmChartSourceReference{Kind: template.SourceRef.Kind, Name: template.SourceRef.Name},
		Interval:    hr.Spec.Chart.GetInterval(hr.Spec.Interval),
		ValuesFiles: template.ValuesFiles, IgnoreMissingValuesFiles: template.IgnoreMissingValuesFiles,
	}
	if verify := template.Verify; verify != nil {
		spec.Verify = &sourcev1.HelmChartVerification{Provider: verify.Provider, SecretRef: verify.SecretRef}
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&spec)
	helmChart := &unstructured.Unstructured{Object: map[string]any{"spec": fields}}
	helmChart.SetGroupVersionKind(sourcev1.GroupVersion.WithKind(ref.Kind))
	helmChart.SetNamespace(ref.Namespace)
	helmChart.SetName(ref.Name)
	if metadata := hr.Spec.Chart.ObjectMeta; metadata != nil {
		helmChart.SetLabels(metadata.Labels)
		helmChart.SetAnnotations(metadata.Annotations)
	}
	helmChart.SetLabels(labels.Merge(helmChart.GetLabels(), action.OriginLabels(hr)))
	return helmChart, err
}

// deleteHelmChart deletes the HelmChart that the status names, if there is one.
func (p *pass) deleteHelmChart() error {
	namespace, name := p.status.GetHelmChart()
	if ref := apiserver.RefIn(controller.HelmChart, namespace, name); name != "" && p.Home.Get(ref) != nil {
		if err := p.Client.Delete(ref, metav1.DeleteOptions{}); err != nil {
			return fmt.Errorf("failed to delete HelmChart '%s': %w", p.status.HelmChart, err)
		}
		p.Event(corev1.EventTypeNormal, "HelmChartDeleted", fmt.Sprintf("deleted HelmChart '%s'", p.status.HelmChart), nil)
	}
	p.status.HelmChart = ""
	return nil
}
