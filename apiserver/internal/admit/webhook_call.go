package admit

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	admissionv1beta1 "k8s.io/api/admission/v1beta1"
	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/request"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

// maxResponseSize limits a webhook's response, which may contain a whole object in base64.
const maxResponseSize = 8 << 20

// call posts the review to its webhook. It releases the world lock during the call, because the webhook may
// call back into the API.
func (r *webhookReview) call(ctx context.Context, cluster Cluster) (*request.AdmissionResponse, error) {
	uid, sent, received, err := request.CreateAdmissionObjects(r.attributes, r.invocation)
	if err != nil {
		return nil, fmt.Errorf("could not create admission objects: %w", err)
	}
	version := admissionv1beta1.SchemeGroupVersion
	if _, current := sent.(*admissionv1.AdmissionReview); current {
		version = admissionv1.SchemeGroupVersion
	}
	sent.GetObjectKind().SetGroupVersionKind(version.WithKind("AdmissionReview"))
	body, err := json.Marshal(sent)
	if err != nil {
		return nil, fmt.Errorf("could not create admission objects: %w", err)
	}

	cluster.Unlocked(func() { body, err = r.hook.post(ctx, body) })
	if err == nil {
		err = json.Unmarshal(body, received)
	}
	if err != nil {
		return nil, fmt.Errorf("failed to call webhook: %w", err)
	}
	verified, err := request.VerifyAdmissionResponse(uid, r.hook.mutates(), received)
	if err != nil {
		return nil, fmt.Errorf("received invalid webhook response: %w", err)
	}
	return verified, nil
}

func (h hook) post(ctx context.Context, body []byte) ([]byte, error) {
	client, err := loopbackClient(h.GetClientConfig().CABundle)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(h.timeoutSeconds())*time.Second)
	defer cancel()
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("Accept", "application/json")
	response, err := client.Do(post)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusOK || response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("the server responded with the status code %d", response.StatusCode)
	}
	return io.ReadAll(http.MaxBytesReader(nil, response.Body, maxResponseSize))
}

// loopbackClient returns a client that can reach only this machine, whatever URL a manifest gives. The client
// uses no proxy, follows no redirects, and checks the address that a host name resolves to.
func loopbackClient(caBundle []byte) (*http.Client, error) {
	trust := &tls.Config{MinVersion: tls.VersionTLS12}
	if len(caBundle) > 0 {
		trust.RootCAs = x509.NewCertPool()
		if !trust.RootCAs.AppendCertsFromPEM(caBundle) {
			return nil, errors.New("unable to load root certificates: unable to parse bytes as PEM block")
		}
	}
	dialer := &net.Dialer{Control: onlyLoopback}
	return &http.Client{
		Transport:     &http.Transport{DialContext: dialer.DialContext, TLSClientConfig: trust, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

func onlyLoopback(_, address string, _ syscall.RawConn) error {
	if target, err := netip.ParseAddrPort(address); err != nil || !target.Addr().IsLoopback() {
		return fmt.Errorf("%s is not a loopback address", address)
	}
	return nil
}

func isLoopback(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, err := netip.ParseAddr(parsed.Hostname())
	return err == nil && ip.IsLoopback() || strings.EqualFold(parsed.Hostname(), "localhost")
}

// checkServiceReachable returns an error if a webhook's Service is missing or has no ready pod. A Service
// without a selector has unknown endpoints, so it is assumed to be reachable.
func checkServiceReachable(objects Objects, target *registration.ServiceReference) error {
	service := get[corev1.Service](objects, serviceKind, target.Namespace, target.Name)
	if service == nil {
		return apierrors.NewNotFound(corev1.Resource("service"), target.Name)
	}
	if len(service.Spec.Selector) == 0 {
		return nil
	}
	selector := labels.SelectorFromValidatedSet(service.Spec.Selector)
	serves := func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp == nil && podutil.IsPodReady(pod) && selector.Matches(labels.Set(pod.Labels))
	}
	if !slices.ContainsFunc(list[corev1.Pod](objects, podKind, target.Namespace), serves) {
		return fmt.Errorf("no endpoints available for service %q", target.Name)
	}
	return nil
}
