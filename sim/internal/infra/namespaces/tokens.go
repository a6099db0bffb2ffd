package namespaces

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/infra/index"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// TokenController returns the controller that populates Secrets of type kubernetes.io/service-account-token,
// and deletes those whose service account does not exist.
func TokenController() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:    "tokens-controller",
		Watches: []schema.GroupKind{kube.Secret, kube.ServiceAccount},
		New:     func(env *kube.Env) kube.Controller { return tokenController{env} },
	}
}

type tokenController struct{ *kube.Env }

func (t tokenController) Observe(change apiserver.Change) {
	switch object := change.Latest().(type) {
	case *corev1.Secret:
		if object.Type == corev1.SecretTypeServiceAccountToken {
			t.Enqueue(change.Ref)
		}
	case *corev1.ServiceAccount:
		for _, secret := range index.TokensOf(t.Env, object.Namespace, object.Name) {
			t.Enqueue(apiserver.RefTo(secret))
		}
	}
}

func (t tokenController) Reconcile(ref apiserver.Ref) error {
	secret := kube.Get[*corev1.Secret](t.Env, ref)
	if secret == nil || secret.Type != corev1.SecretTypeServiceAccountToken || secret.DeletionTimestamp != nil {
		return nil
	}
	account := t.API.Get(apiserver.RefIn(kube.ServiceAccount, ref.Namespace, secret.Annotations[corev1.ServiceAccountNameKey]))
	if uid := secret.Annotations[corev1.ServiceAccountUIDKey]; account == nil || (uid != "" && uid != string(account.GetUID())) {
		return t.API.Delete(ref, metav1.DeleteOptions{})
	}
	secret = secret.DeepCopy()
	secret.Annotations[corev1.ServiceAccountUIDKey] = string(account.GetUID())
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	secret.Data[corev1.ServiceAccountRootCAKey], secret.Data[corev1.ServiceAccountNamespaceKey] = []byte(rootCA), []byte(ref.Namespace)
	if len(secret.Data[corev1.ServiceAccountTokenKey]) == 0 {
		// Stored values are derived from the seed, so a working token could be guessed.
		secret.Data[corev1.ServiceAccountTokenKey] = fmt.Appendf(nil, "placeholder-%s", secret.UID)
		t.Notice(ref, "holds a placeholder token that the API server does not accept; for a token that works, run kubectl create token "+account.GetName())
	}
	_, err := t.API.Update(secret)
	return err
}
