package crd

import (
	"reflect"
	"slices"
	"strconv"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/internal/crdschema"
)

// constraint changes a schema, to say what its Go type cannot.
type constraint func(*crdschema.Props)

var (
	duration = pattern(`^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$`)
	interval = field("interval", duration)
	timeout  = field("timeout", duration)
	// A source's timeout cannot be given in hours.
	fetchTimeout        = field("timeout", pattern(`^([0-9]+(\.[0-9]+)?(ms|s|m))+$`))
	defaultFetchTimeout = field("timeout", defaultTo(`"60s"`))
	cloudProvider       = field("provider", oneOfOr("generic", "generic", "aws", "azure", "gcp"))
	signatureProvider   = field("provider", oneOfOr("cosign", "cosign", "notation"))
	chartVersion        = field("version", defaultTo(`"*"`))
	reconcileStrategy   = field("reconcileStrategy", oneOfOr("ChartVersion", "ChartVersion", "Revision"))
	objectName          = field("name", length(1, 253))
	namespaceName       = length(1, 63)
	secretOrConfigMap   = field("kind", oneOf("Secret", "ConfigMap"))
	crdsPolicy          = field("crds", oneOf("Skip", "Create", "CreateReplace"))
	applyMode           = field("serverSideApply", oneOf("enabled", "disabled", "auto"))
	strategyName        = field("name", oneOf("RemediateOnFailure", "RetryOnFailure"))
	retryInterval       = field("retryInterval", duration)
)

// constraints holds the constraints on each struct. The messages are Flux's own, since users search for them.
var constraints = map[reflect.Type][]constraint{
	reflect.TypeFor[metav1.Condition](): {field("status", oneOf("True", "False", "Unknown"))},
	reflect.TypeFor[meta.KubeConfigReference](): {
		rule("has(self.configMapRef) != has(self.secretRef)", "exactly one of spec.kubeConfig.configMapRef or spec.kubeConfig.secretRef must be specified"),
	},
	reflect.TypeFor[meta.ValuesReference](): {
		secretOrConfigMap, objectName,
		field("valuesKey", length(0, 253), pattern(`^[\-._a-zA-Z0-9]+$`)),
		field("targetPath", length(0, 250), pattern(`^([a-zA-Z0-9_\-.\\\/]|\[[0-9]{1,5}\])+$`)),
	},

	reflect.TypeFor[sourcev1.GitRepositorySpec](): {
		interval, fetchTimeout, defaultFetchTimeout,
		field("url", pattern(`^(http|https|ssh)://.*$`)),
		field("provider", oneOf("generic", "aws", "azure", "github")),
		rule("!has(self.serviceAccountName) || has(self.provider) && self.provider in ['azure', 'aws']", "serviceAccountName can only be set when provider is 'azure' or 'aws'"),
	},
	reflect.TypeFor[sourcev1.GitRepositoryVerification](): {field("mode", oneOfOr("HEAD", "head", "HEAD", "Tag", "TagAndHEAD"))},
	reflect.TypeFor[sourcev1.HelmRepositorySpec](): {
		interval, fetchTimeout, cloudProvider, field("url", pattern(`^(http|https|oci)://.*$`)), field("type", oneOf("default", "oci")),
	},
	reflect.TypeFor[sourcev1.OCIRepositorySpec]():         {interval, fetchTimeout, defaultFetchTimeout, cloudProvider, field("url", pattern(`^oci://.*$`))},
	reflect.TypeFor[sourcev1.OCILayerSelector]():          {field("operation", oneOf("extract", "copy"))},
	reflect.TypeFor[sourcev1.OCIRepositoryVerification](): {signatureProvider},
	reflect.TypeFor[sourcev1.HelmChartSpec](): {
		interval, chartVersion, reconcileStrategy,
		rule("!has(self.verify) || self.sourceRef.kind == 'HelmRepository'", "spec.verify is only supported when spec.sourceRef.kind is 'HelmRepository'"),
	},
	reflect.TypeFor[sourcev1.HelmChartVerification]():         {signatureProvider},
	reflect.TypeFor[sourcev1.LocalHelmChartSourceReference](): {field("kind", oneOf("HelmRepository", "GitRepository", "Bucket"))},
	reflect.TypeFor[sourcev1.BucketSpec](): {
		interval, fetchTimeout, defaultFetchTimeout, field("provider", oneOfOr("generic", "generic", "aws", "gcp", "azure")),
		rule("!(has(self.secretRef) && has(self.serviceAccountName))", "cannot set both .spec.secretRef and .spec.serviceAccountName"),
	},
	reflect.TypeFor[sourcev1.BucketSTSSpec](): {field("provider", oneOf("aws", "ldap")), field("endpoint", pattern(`^(http|https)://.*$`))},

	reflect.TypeFor[kustomizev1.KustomizationSpec](): {
		interval, retryInterval, timeout,
		field("deletionPolicy", oneOf("MirrorPrune", "Delete", "WaitForTermination", "Orphan")),
		field("namePrefix", length(1, 200)), field("nameSuffix", length(1, 200)), field("targetNamespace", namespaceName),
		field("force", defaultTo("false")),
		field("buildMetadata", items(oneOf("originAnnotations", "transformerAnnotations"))),
	},
	reflect.TypeFor[kustomizev1.CrossNamespaceSourceReference](): {field("kind", oneOf("OCIRepository", "GitRepository", "Bucket", "ExternalArtifact"))},
	reflect.TypeFor[kustomizev1.Decryption]():                    {field("provider", oneOf("sops"))},
	reflect.TypeFor[kustomizev1.PostBuild]():                     {field("substituteStrategy", oneOf("WithVariables", "Always"))},
	reflect.TypeFor[kustomizev1.SubstituteReference]():           {secretOrConfigMap, objectName, field("optional", defaultTo("false"))},

	reflect.TypeFor[helmv2.HelmReleaseSpec](): {
		interval, timeout,
		field("releaseName", length(1, 53)), field("serviceAccountName", length(1, 253)),
		field("targetNamespace", namespaceName), field("storageNamespace", namespaceName),
		field("postRenderStrategy", oneOf("nohooks", "combined", "separate")),
		rule("has(self.chart) != has(self.chartRef)", "either chart or chartRef must be set"),
	},
	reflect.TypeFor[helmv2.HelmChartTemplateSpec]():         {interval, chartVersion, reconcileStrategy, field("chart", length(1, 2048))},
	reflect.TypeFor[helmv2.HelmChartTemplateVerification](): {signatureProvider},
	reflect.TypeFor[helmv2.CrossNamespaceObjectReference](): {
		required("kind"), field("kind", oneOf("HelmRepository", "GitRepository", "Bucket")), objectName, field("namespace", namespaceName),
	},
	reflect.TypeFor[helmv2.CrossNamespaceSourceReference](): {
		field("kind", oneOf("OCIRepository", "HelmChart", "ExternalArtifact")), objectName, field("namespace", namespaceName),
	},
	reflect.TypeFor[helmv2.DriftDetection](): {field("mode", oneOf("enabled", "warn", "disabled"))},
	reflect.TypeFor[helmv2.WaitStrategy]():   {field("name", oneOf("poller", "legacy"))},
	reflect.TypeFor[helmv2.Install]():        {timeout, crdsPolicy},
	reflect.TypeFor[helmv2.InstallStrategy](): {
		strategyName, retryInterval,
		rule("!(has(self.retryInterval) && self.name == 'RemediateOnFailure')", ".retryInterval cannot be set when .name is 'RemediateOnFailure'"),
	},
	reflect.TypeFor[helmv2.Upgrade](): {timeout, crdsPolicy, applyMode, field("chartNameChangeStrategy", oneOf("InPlaceUpdate", "Reinstall"))},
	reflect.TypeFor[helmv2.UpgradeStrategy](): {
		strategyName, retryInterval,
		rule("!has(self.retryInterval) || self.name == 'RetryOnFailure'", ".retryInterval can only be set when .name is 'RetryOnFailure'"),
	},
	reflect.TypeFor[helmv2.UpgradeRemediation](): {field("strategy", oneOf("rollback", "uninstall"))},
	reflect.TypeFor[helmv2.Test]():               {timeout},
	reflect.TypeFor[helmv2.Filter]():             {objectName},
	reflect.TypeFor[helmv2.Rollback]():           {timeout, applyMode},
	reflect.TypeFor[helmv2.Uninstall]():          {timeout, field("deletionPropagation", oneOfOr("background", "background", "foreground", "orphan"))},
}

func constrain(t reflect.Type, object *crdschema.Props) {
	for _, apply := range constraints[t] {
		apply(object)
	}
}

// field applies constraints to one field of an object.
func field(name string, constraints ...constraint) constraint {
	return func(object *crdschema.Props) {
		props, exists := object.Properties[name]
		if !exists {
			panic("crd: there is no field " + name)
		}
		for _, apply := range constraints {
			apply(&props)
		}
		object.Properties[name] = props
	}
}

func items(apply constraint) constraint { return func(p *crdschema.Props) { apply(p.Items.Schema) } }

func required(name string) constraint {
	return func(p *crdschema.Props) { p.Required = append(slices.Clip(p.Required), name) }
}

func pattern(expression string) constraint {
	return func(p *crdschema.Props) { p.Pattern = expression }
}

func oneOf(values ...string) constraint {
	return func(p *crdschema.Props) { p.Enum = crdschema.Enum(values...) }
}

// oneOfOr is oneOf for a field that has a default.
func oneOfOr(fallback string, values ...string) constraint {
	return func(p *crdschema.Props) {
		oneOf(values...)(p)
		defaultTo(strconv.Quote(fallback))(p)
	}
}

func defaultTo(json string) constraint {
	return func(p *crdschema.Props) { p.Default = &apiextensionsv1.JSON{Raw: []byte(json)} }
}

func length(least, most int64) constraint {
	return func(p *crdschema.Props) {
		if p.MaxLength = &most; least > 0 {
			p.MinLength = &least
		}
	}
}

// rule adds a CEL validation rule.
func rule(expression, message string) constraint {
	return func(p *crdschema.Props) {
		p.XValidations = append(p.XValidations, apiextensionsv1.ValidationRule{Rule: expression, Message: message})
	}
}
