package apiserver

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/core/validation"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
)

// followPause is the real time that a followed log waits between reads, so that it does not take the world
// lock after every write.
const followPause = 20 * time.Millisecond

// containerResources returns the subresources that, in a real cluster, connect to a container or a node.
func containerResources() []metav1.APIResource {
	connect, proxy := []string{"create", "get"}, []string{"create", "delete", "get", "patch", "update"}
	return []metav1.APIResource{
		{Name: "pods/log", Namespaced: true, Kind: "Pod", Verbs: []string{"get"}},
		{Name: "pods/attach", Namespaced: true, Kind: "PodAttachOptions", Verbs: connect},
		{Name: "pods/exec", Namespaced: true, Kind: "PodExecOptions", Verbs: connect},
		{Name: "pods/portforward", Namespaced: true, Kind: "PodPortForwardOptions", Verbs: connect},
		{Name: "pods/proxy", Namespaced: true, Kind: "PodProxyOptions", Verbs: proxy},
		{Name: "services/proxy", Namespaced: true, Kind: "ServiceProxyOptions", Verbs: proxy},
		{Name: "nodes/proxy", Kind: "NodeProxyOptions", Verbs: proxy},
	}
}

func (c *httpCall) serveContainer(req *request) error {
	pod, _ := c.Get(req.ref()).(*corev1.Pod)
	switch {
	case pod == nil && req.subresource != "proxy":
		return notFound(req)
	case req.subresource != "log":
		return apierrors.NewBadRequest(fmt.Sprintf(
			"%s is not possible: this cluster is simulated, and no container runs in it; kubectl logs and kubectl describe show what a pod has done", req.subresource))
	case req.verb != "get":
		return errNoMethod()
	}
	options, err := c.readLogOptions(pod)
	if err != nil {
		return err
	}
	if pod.Spec.NodeName == "" || c.server.config.Pods == nil {
		c.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	return c.serveLog(pod, options)
}

func (c *httpCall) readLogOptions(pod *corev1.Pod) (*core.PodLogOptions, error) {
	options := &core.PodLogOptions{}
	if err := runtime.NewParameterCodec(catalog.Scheme).DecodeParameters(c.r.URL.Query(), corev1.SchemeGroupVersion, options); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	options.Stream = nil // simulated containers do not separate stdout from stderr
	if errs := validation.ValidatePodLogOptions(options, false); len(errs) > 0 {
		return nil, apierrors.NewInvalid(core.Kind("PodLogOptions"), pod.Name, errs)
	}
	var names []string
	for container := range podutil.ContainerIter(&pod.Spec, podutil.AllContainers) {
		names = append(names, container.Name)
	}
	switch {
	case options.Container == "" && len(pod.Spec.Containers) == 1:
		options.Container = pod.Spec.Containers[0].Name
	case options.Container == "":
		return nil, apierrors.NewBadRequest(fmt.Sprintf("a container name must be specified for pod %s, choose one of: %s", pod.Name, names))
	case !slices.Contains(names, options.Container):
		return nil, apierrors.NewBadRequest(fmt.Sprintf("container %s is not valid for pod %s", options.Container, pod.Name))
	}
	return options, nil
}

func (c *httpCall) serveLog(pod *corev1.Pod, options *core.PodLogOptions) error {
	lines, running, err := c.readLog(pod, options)
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "text/plain")
	out := &logWriter{to: c.w, options: options}
	out.write(selectLines(lines, options, c.now()))
	for options.Follow && running && !out.full && c.flush() == nil && c.awaitChange() {
		printed := lines
		if lines, running, err = c.readLog(pod, options); err != nil {
			break // the response has started, so an error can only end it
		}
		c.extendWriteDeadline()
		out.write(linesAfter(lines, printed))
	}
	return nil
}

// readLog returns the output of the container instance that existed in first, the pod as it was when the
// request began. It also reports whether that instance is still running.
func (c *httpCall) readLog(first *corev1.Pod, options *core.PodLogOptions) (lines []LogLine, running bool, err error) {
	err = c.withLock(func() error {
		pod, _ := c.server.Get(RefTo(first)).(*corev1.Pod)
		if pod == nil || pod.UID != first.UID {
			return apierrors.NewNotFound(corev1.Resource("pods"), first.Name)
		}
		status := containerStatus(pod, options.Container)
		previous := options.Previous || status.RestartCount > containerStatus(first, options.Container).RestartCount
		running = !previous && status.State.Running != nil
		var err error
		if lines, err = c.server.config.Pods.Log(pod, options.Container, previous); err != nil && apierrors.ReasonForError(err) == metav1.StatusReasonUnknown {
			return apierrors.NewBadRequest(err.Error())
		}
		return err
	})
	return lines, running, err
}

func containerStatus(pod *corev1.Pod, name string) corev1.ContainerStatus {
	status, _ := podutil.GetContainerStatus(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses, pod.Status.EphemeralContainerStatuses), name)
	return status
}

// awaitChange waits until the store has changed since the call's snapshot. It returns false if the client
// disconnects first.
func (c *httpCall) awaitChange() bool {
	pause := time.NewTimer(followPause)
	defer pause.Stop()
	<-pause.C
	_, changed, err := c.server.config.Store.Changes(c.view.Revision())
	if err != nil || c.server.config.Store.Published() != c.view {
		return c.r.Context().Err() == nil
	}
	select {
	case <-changed:
		return true
	case <-c.r.Context().Done():
		return false
	}
}

// selectLines returns the lines that --since, --since-time and --tail select.
func selectLines(lines []LogLine, options *core.PodLogOptions, now time.Time) []LogLine {
	if tail := options.TailLines; tail != nil && *tail < int64(len(lines)) {
		lines = lines[int64(len(lines))-*tail:]
	}
	var since time.Time
	if options.SinceTime != nil {
		since = options.SinceTime.Time
	} else if options.SinceSeconds != nil {
		since = time.Unix(now.Unix()-*options.SinceSeconds, 0)
	}
	for len(lines) > 0 && lines[0].Time.Before(since) {
		lines = lines[1:]
	}
	return lines
}

// linesAfter returns the lines that come after the printed lines. It compares timestamps instead of
// positions, because a long log drops its oldest lines.
func linesAfter(lines, printed []LogLine) []LogLine {
	if len(printed) == 0 {
		return lines
	}
	last := printed[len(printed)-1].Time
	firstAtLast := func(lines []LogLine) int {
		i, _ := slices.BinarySearchFunc(lines, last, func(line LogLine, t time.Time) int { return line.Time.Compare(t) })
		return i
	}
	return lines[min(firstAtLast(lines)+len(printed)-firstAtLast(printed), len(lines)):]
}

type logWriter struct {
	to      io.Writer
	options *core.PodLogOptions
	written int64
	full    bool
}

func (w *logWriter) write(lines []LogLine) {
	for _, line := range lines {
		text := line.Text + "\n"
		if w.options.Timestamps {
			text = line.Time.UTC().Format("2006-01-02T15:04:05.000000000Z07:00 ") + text
		}
		if limit := w.options.LimitBytes; limit != nil && w.written+int64(len(text)) >= *limit {
			text, w.full = text[:*limit-w.written], true
		}
		w.written += int64(len(text))
		_, _ = io.WriteString(w.to, text) // the next flush detects a disconnected client
	}
}
