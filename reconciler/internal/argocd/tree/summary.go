package tree

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/owners"
)

const (
	linkPrefix         = "link.argocd.argoproj.io/"
	ignoreDefaultLinks = "argocd.argoproj.io/ignore-default-links"
)

// Summarize returns an Application's status.summary, with the images of its pods and its external URLs.
func Summarize(app *api.Application, nodes []Node) api.ApplicationSummary {
	summary := api.ApplicationSummary{ExternalURLs: links(app.Annotations)}
	Each(nodes, func(object apiserver.Object) {
		summary.ExternalURLs = append(summary.ExternalURLs, links(object.GetAnnotations())...)
		switch object := object.(type) {
		case *corev1.Pod:
			summary.Images = append(summary.Images, PodImages(object)...)
		case *networkingv1.Ingress:
			summary.ExternalURLs = append(summary.ExternalURLs, ingressURLs(object)...)
		}
	})
	summary.IsAppOfApps = slices.ContainsFunc(app.Status.Resources, func(r api.ResourceStatus) bool {
		return r.Group == api.Group && r.Kind == api.ApplicationKind.Kind
	})
	slices.Sort(summary.Images)
	slices.Sort(summary.ExternalURLs)
	summary.Images, summary.ExternalURLs = slices.Compact(summary.Images), slices.Compact(summary.ExternalURLs)
	return summary
}

// PodImages returns the images of a pod's containers, init containers first.
func PodImages(pod *corev1.Pod) []string {
	var images []string
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			images = append(images, containers[i].Image)
		}
	}
	return images
}

// links returns the HTTP and HTTPS links in link annotations. A link may begin with "title|".
func links(annotations map[string]string) []string {
	var found []string
	for key, link := range annotations {
		if !strings.HasPrefix(key, linkPrefix) {
			continue
		}
		if address := link[strings.Index(link, "|")+1:]; strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://") {
			found = append(found, link)
		}
	}
	return found
}

func ingressURLs(ingress *networkingv1.Ingress) []string {
	if ignored, _ := strconv.ParseBool(ingress.Annotations[ignoreDefaultLinks]); ignored {
		return nil
	}
	scheme, address := "http://", ""
	if slices.ContainsFunc(ingress.Spec.TLS, func(tls networkingv1.IngressTLS) bool { return tls.SecretName != "" }) {
		scheme = "https://"
	}
	for _, loadBalancer := range ingress.Status.LoadBalancer.Ingress {
		address = cmp.Or(address, loadBalancer.Hostname, loadBalancer.IP)
	}
	var urls []string
	for _, rule := range ingress.Spec.Rules {
		if host := cmp.Or(rule.Host, address); host != "" && rule.HTTP != nil {
			for _, path := range rule.HTTP.Paths {
				urls = append(urls, scheme+host+strings.TrimSuffix(path.Path, "*"))
			}
		}
	}
	return urls
}

// MayAffectSummary reports whether creating or updating an object can change the result of [Summarize] for some tree.
func MayAffectSummary(object apiserver.Object) bool {
	switch object.(type) {
	case *corev1.Pod, *networkingv1.Ingress:
		return true
	}
	return len(object.GetOwnerReferences()) > 0 || owners.InfersFor(apiserver.RefTo(object).GroupKind()) || len(links(object.GetAnnotations())) > 0
}
