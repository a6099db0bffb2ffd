package access

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"
	"time"

	"gopkg.in/go-jose/go-jose.v2"
	"gopkg.in/go-jose/go-jose.v2/jwt"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/kubernetes/pkg/apis/authentication"
	"k8s.io/kubernetes/pkg/apis/authentication/validation"
)

// issuer is the issuer of all tokens, and the audience of the tokens that are meant for the API server.
const issuer = "https://kubernetes.default.svc.cluster.local"

// Administrator returns the user who holds the cluster's own credential.
func Administrator() user.Info {
	return &user.DefaultInfo{Name: "kubernetes-admin", Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated}}
}

// Tokens issues and verifies bearer tokens. Service account tokens are JWTs signed with a key derived from
// Secret, so they do not have to be stored.
type Tokens struct {
	Objects Objects
	// Secret is the administrator's token.
	Secret string
	// Now is the virtual time, which decides whether a token has expired.
	Now time.Time
}

type claims struct {
	jwt.Claims
	Kubernetes struct {
		Namespace string       `json:"namespace"`
		Account   *boundObject `json:"serviceaccount"`
		Pod       *boundObject `json:"pod,omitempty"`
		Secret    *boundObject `json:"secret,omitempty"`
		Node      *boundObject `json:"node,omitempty"`
	} `json:"kubernetes.io"`
}

// boundObject is an object that a token is bound to. Deleting the object invalidates the token.
type boundObject struct {
	Name string    `json:"name"`
	UID  types.UID `json:"uid"`
}

func (t Tokens) key() []byte {
	key := sha256.Sum256([]byte("service account tokens\x00" + t.Secret))
	return key[:]
}

// Issue fills in a defaulted TokenRequest with a token for the named service account.
func (t Tokens) Issue(namespace, name string, request *authentication.TokenRequest) error {
	account := t.find("ServiceAccount", namespace, name)
	if account == nil {
		return apierrors.NewNotFound(corev1.Resource("serviceaccounts"), name)
	}
	if errs := validation.ValidateTokenRequest(request); len(errs) > 0 {
		return apierrors.NewInvalid(authentication.Kind("TokenRequest"), "", errs)
	}
	if len(request.Spec.Audiences) == 0 {
		request.Spec.Audiences = []string{issuer}
	}
	expiry := t.Now.Add(time.Duration(request.Spec.ExpirationSeconds) * time.Second)
	c := claims{Claims: jwt.Claims{
		Issuer: issuer, Subject: serviceaccount.MakeUsername(namespace, name), Audience: request.Spec.Audiences,
		IssuedAt: jwt.NewNumericDate(t.Now), NotBefore: jwt.NewNumericDate(t.Now), Expiry: jwt.NewNumericDate(expiry),
	}}
	c.Kubernetes.Namespace, c.Kubernetes.Account = namespace, &boundObject{name, account.GetUID()}
	if ref := request.Spec.BoundObjectRef; ref != nil {
		if err := t.bind(&c, *ref); err != nil {
			return err
		}
	}

	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.HS256, Key: t.key()}, nil)
	if err != nil {
		return err
	}
	request.Name, request.Namespace, request.CreationTimestamp = name, namespace, metav1.NewTime(t.Now)
	request.Status.ExpirationTimestamp = metav1.NewTime(expiry)
	request.Status.Token, err = jwt.Signed(signer).Claims(c).CompactSerialize()
	return err
}

func (t Tokens) bind(c *claims, ref authentication.BoundObjectReference) error {
	k := &c.Kubernetes
	slot := map[string]**boundObject{"Pod": &k.Pod, "Secret": &k.Secret, "Node": &k.Node}[ref.Kind]
	if slot == nil {
		return apierrors.NewBadRequest(fmt.Sprintf("cannot bind token to object of type %s", schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)))
	}
	object := t.find(ref.Kind, k.Namespace, ref.Name)
	if object == nil {
		return apierrors.NewNotFound(corev1.Resource(strings.ToLower(ref.Kind)+"s"), ref.Name)
	}
	if pod, ok := object.(*corev1.Pod); ok && pod.Spec.ServiceAccountName != k.Account.Name {
		return apierrors.NewBadRequest(fmt.Sprintf("cannot bind token for serviceaccount %q to pod running with different serviceaccount name.", k.Account.Name))
	}
	if ref.UID != "" && ref.UID != object.GetUID() {
		return apierrors.NewConflict(corev1.Resource(ref.Kind), ref.Name, fmt.Errorf(
			"the UID in the bound object reference (%s) does not match the UID in record. The object might have been deleted and then recreated", ref.UID))
	}
	*slot = &boundObject{ref.Name, object.GetUID()}
	return nil
}

// AuthenticateToken returns the user that a token belongs to. The token must be for one of the audiences in
// the context or, if the context has none, for the API server.
func (t Tokens) AuthenticateToken(ctx context.Context, token string) (*authenticator.Response, bool, error) {
	requested, _ := authenticator.AudiencesFrom(ctx)
	if len(requested) == 0 {
		requested = authenticator.Audiences{issuer}
	}
	who, audiences, err := t.identify(token)
	if err != nil {
		return nil, false, err
	}
	common := requested.Intersect(audiences)
	if len(common) == 0 {
		return nil, false, fmt.Errorf("token audiences %q is invalid for the target audiences %q", audiences, requested)
	}
	return &authenticator.Response{User: who, Audiences: common}, true, nil
}

func (t Tokens) identify(token string) (user.Info, authenticator.Audiences, error) {
	if token != "" && subtle.ConstantTimeCompare([]byte(token), []byte(t.Secret)) == 1 {
		return Administrator(), authenticator.Audiences{issuer}, nil
	}
	var c claims
	if signed, err := jwt.ParseSigned(token); err != nil || signed.Claims(t.key(), &c) != nil || c.Kubernetes.Account == nil {
		return nil, nil, errors.New("invalid bearer token")
	}
	if t.Now.After(c.Expiry.Time()) {
		return nil, nil, errors.New("service account token has expired")
	}
	k := c.Kubernetes
	if !t.stillExists("ServiceAccount", k.Namespace, k.Account) || !t.stillExists("Pod", k.Namespace, k.Pod) ||
		!t.stillExists("Secret", k.Namespace, k.Secret) || !t.stillExists("Node", k.Namespace, k.Node) {
		return nil, nil, errors.New("service account token has been invalidated")
	}
	groups := append(serviceaccount.MakeGroupNames(k.Namespace), user.AllAuthenticated)
	return &user.DefaultInfo{Name: c.Subject, UID: string(k.Account.UID), Groups: groups}, authenticator.Audiences(c.Audience), nil
}

// stillExists reports whether the bound object still exists with the same UID. It is true if the token has no
// such binding.
func (t Tokens) stillExists(kind, namespace string, h *boundObject) bool {
	if h == nil {
		return true
	}
	object := t.find(kind, namespace, h.Name)
	return object != nil && object.GetUID() == h.UID
}

func (t Tokens) find(kind, namespace, name string) metav1.Object {
	if kind == "Node" {
		namespace = ""
	}
	object, _ := t.Objects.Get(schema.GroupKind{Kind: kind}, namespace, name).(metav1.Object)
	return object
}
