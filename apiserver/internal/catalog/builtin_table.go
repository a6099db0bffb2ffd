package catalog

import (
	"k8s.io/apiextensions-apiserver/pkg/registry/customresourcedefinition"
	"k8s.io/kube-aggregator/pkg/registry/apiservice"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingadmissionpolicy"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingadmissionpolicybinding"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingwebhookconfiguration"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicy"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicybinding"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingwebhookconfiguration"
	"k8s.io/kubernetes/pkg/registry/apps/controllerrevision"
	"k8s.io/kubernetes/pkg/registry/apps/daemonset"
	"k8s.io/kubernetes/pkg/registry/apps/deployment"
	"k8s.io/kubernetes/pkg/registry/apps/replicaset"
	"k8s.io/kubernetes/pkg/registry/apps/statefulset"
	"k8s.io/kubernetes/pkg/registry/autoscaling/horizontalpodautoscaler"
	"k8s.io/kubernetes/pkg/registry/batch/cronjob"
	"k8s.io/kubernetes/pkg/registry/batch/job"
	"k8s.io/kubernetes/pkg/registry/certificates/certificates"
	"k8s.io/kubernetes/pkg/registry/certificates/clustertrustbundle"
	"k8s.io/kubernetes/pkg/registry/coordination/lease"
	"k8s.io/kubernetes/pkg/registry/core/configmap"
	"k8s.io/kubernetes/pkg/registry/core/endpoint"
	"k8s.io/kubernetes/pkg/registry/core/event"
	"k8s.io/kubernetes/pkg/registry/core/limitrange"
	"k8s.io/kubernetes/pkg/registry/core/namespace"
	"k8s.io/kubernetes/pkg/registry/core/node"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolume"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolumeclaim"
	"k8s.io/kubernetes/pkg/registry/core/pod"
	"k8s.io/kubernetes/pkg/registry/core/podtemplate"
	"k8s.io/kubernetes/pkg/registry/core/replicationcontroller"
	"k8s.io/kubernetes/pkg/registry/core/resourcequota"
	"k8s.io/kubernetes/pkg/registry/core/secret"
	"k8s.io/kubernetes/pkg/registry/core/service"
	"k8s.io/kubernetes/pkg/registry/core/serviceaccount"
	"k8s.io/kubernetes/pkg/registry/discovery/endpointslice"
	"k8s.io/kubernetes/pkg/registry/flowcontrol/flowschema"
	"k8s.io/kubernetes/pkg/registry/flowcontrol/prioritylevelconfiguration"
	"k8s.io/kubernetes/pkg/registry/networking/ingress"
	"k8s.io/kubernetes/pkg/registry/networking/ingressclass"
	"k8s.io/kubernetes/pkg/registry/networking/ipaddress"
	"k8s.io/kubernetes/pkg/registry/networking/networkpolicy"
	"k8s.io/kubernetes/pkg/registry/networking/servicecidr"
	"k8s.io/kubernetes/pkg/registry/node/runtimeclass"
	"k8s.io/kubernetes/pkg/registry/policy/poddisruptionbudget"
	"k8s.io/kubernetes/pkg/registry/rbac/clusterrole"
	"k8s.io/kubernetes/pkg/registry/rbac/clusterrolebinding"
	"k8s.io/kubernetes/pkg/registry/rbac/role"
	"k8s.io/kubernetes/pkg/registry/rbac/rolebinding"
	"k8s.io/kubernetes/pkg/registry/resource/deviceclass"
	"k8s.io/kubernetes/pkg/registry/resource/resourceclaim"
	"k8s.io/kubernetes/pkg/registry/resource/resourceclaimtemplate"
	"k8s.io/kubernetes/pkg/registry/resource/resourceslice"
	"k8s.io/kubernetes/pkg/registry/scheduling/priorityclass"
	"k8s.io/kubernetes/pkg/registry/storage/csidriver"
	"k8s.io/kubernetes/pkg/registry/storage/csinode"
	"k8s.io/kubernetes/pkg/registry/storage/csistoragecapacity"
	"k8s.io/kubernetes/pkg/registry/storage/storageclass"
	"k8s.io/kubernetes/pkg/registry/storage/volumeattachment"
	"k8s.io/kubernetes/pkg/registry/storage/volumeattributesclass"
)

// groups is the table of built-in kinds, in the order in which discovery lists their groups.
func groups() []group {
	return []group{
		{name: "", rows: coreRows()},
		{name: "apiregistration.k8s.io", rows: []row{
			{kind: "APIService", category: extensions, strategy: apiservice.NewStrategy(Scheme), status: apiservice.NewStatusStrategy(Scheme)},
		}},
		{name: "apps", rows: []row{
			{kind: "ControllerRevision", strategy: controllerrevision.Strategy},
			{kind: "DaemonSet", short: "ds", category: all, strategy: daemonset.Strategy, status: daemonset.StatusStrategy},
			{kind: "Deployment", short: "deploy", category: all, strategy: deployment.Strategy, status: deployment.StatusStrategy, scalable: true},
			{kind: "ReplicaSet", short: "rs", category: all, strategy: replicaset.Strategy, status: replicaset.StatusStrategy, scalable: true, fields: replicaset.GetAttrs},
			{kind: "StatefulSet", short: "sts", category: all, strategy: statefulset.Strategy, status: statefulset.StatusStrategy, scalable: true},
		}},
		{name: "events.k8s.io", rows: []row{
			{kind: "Event", short: "ev", strategy: event.Strategy, fields: event.GetAttrs, storedInCore: true},
		}},
		{name: "autoscaling", versions: []string{"v2", "v1"}, rows: []row{
			{kind: "HorizontalPodAutoscaler", short: "hpa", category: all, strategy: horizontalpodautoscaler.Strategy, status: horizontalpodautoscaler.StatusStrategy},
		}},
		{name: "batch", rows: []row{
			{kind: "CronJob", short: "cj", category: all, strategy: cronjob.Strategy, status: cronjob.StatusStrategy},
			{kind: "Job", category: all, strategy: job.Strategy, status: job.StatusStrategy, fields: job.GetAttrs},
		}},
		{name: "certificates.k8s.io", rows: []row{
			{kind: "CertificateSigningRequest", short: "csr", strategy: certificates.Strategy, status: certificates.StatusStrategy, fields: certificates.GetAttrs,
				more: Strategies{"approval": certificates.ApprovalStrategy}},
			{kind: "ClusterTrustBundle", strategy: clustertrustbundle.Strategy},
		}},
		{name: "networking.k8s.io", rows: []row{
			{kind: "IngressClass", strategy: ingressclass.Strategy},
			{kind: "Ingress", short: "ing", strategy: ingress.Strategy, status: ingress.StatusStrategy},
			{kind: "IPAddress", short: "ip", strategy: ipaddress.Strategy},
			{kind: "NetworkPolicy", short: "netpol", strategy: networkpolicy.Strategy},
			{kind: "ServiceCIDR", strategy: servicecidr.Strategy, status: servicecidr.StatusStrategy},
		}},
		{name: "policy", rows: []row{
			{kind: "PodDisruptionBudget", short: "pdb", strategy: poddisruptionbudget.Strategy, status: poddisruptionbudget.StatusStrategy},
		}},
		{name: "rbac.authorization.k8s.io", rows: []row{
			{kind: "ClusterRoleBinding", strategy: clusterrolebinding.Strategy},
			{kind: "ClusterRole", strategy: clusterrole.Strategy},
			{kind: "RoleBinding", strategy: rolebinding.Strategy},
			{kind: "Role", strategy: role.Strategy},
		}},
		{name: "storage.k8s.io", rows: storageRows()},
		{name: "admissionregistration.k8s.io", rows: admissionRows()},
		{name: "apiextensions.k8s.io", rows: []row{
			{kind: "CustomResourceDefinition", short: "crd crds", category: extensions,
				strategy: customresourcedefinition.NewStrategy(Scheme), status: customresourcedefinition.NewStatusStrategy(Scheme)},
		}},
		{name: "scheduling.k8s.io", rows: []row{{kind: "PriorityClass", short: "pc", strategy: priorityclass.Strategy}}},
		{name: "coordination.k8s.io", rows: []row{{kind: "Lease", strategy: lease.Strategy}}},
		{name: "node.k8s.io", rows: []row{{kind: "RuntimeClass", strategy: runtimeclass.Strategy}}},
		{name: "discovery.k8s.io", rows: []row{{kind: "EndpointSlice", strategy: endpointslice.Strategy}}},
		{name: "resource.k8s.io", rows: deviceRows()},
		{name: "flowcontrol.apiserver.k8s.io", rows: []row{
			{kind: "FlowSchema", strategy: flowschema.Strategy, status: flowschema.StatusStrategy},
			{kind: "PriorityLevelConfiguration", strategy: prioritylevelconfiguration.Strategy, status: prioritylevelconfiguration.StatusStrategy},
		}},
	}
}

func coreRows() []row {
	return []row{
		{kind: "ConfigMap", short: "cm", strategy: configmap.Strategy},
		{kind: "Endpoints", short: "ep", strategy: endpoint.Strategy, warning: "v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice"},
		{kind: "Event", short: "ev", strategy: event.Strategy, fields: event.GetAttrs},
		{kind: "LimitRange", short: "limits", strategy: limitrange.Strategy},
		{kind: "Namespace", short: "ns", strategy: namespace.Strategy, status: namespace.StatusStrategy, fields: namespace.GetAttrs, returnsDeleted: true,
			more: Strategies{"finalize": namespace.FinalizeStrategy}},
		{kind: "Node", short: "no", strategy: node.Strategy, status: node.StatusStrategy, fields: node.GetAttrs},
		{kind: "PersistentVolumeClaim", short: "pvc", strategy: persistentvolumeclaim.Strategy, status: persistentvolumeclaim.StatusStrategy, returnsDeleted: true},
		{kind: "PersistentVolume", short: "pv", strategy: persistentvolume.Strategy, status: persistentvolume.StatusStrategy, returnsDeleted: true},
		{kind: "Pod", short: "po", category: all, strategy: pod.Strategy, status: pod.StatusStrategy, fields: pod.GetAttrs, returnsDeleted: true,
			more: Strategies{"ephemeralcontainers": pod.EphemeralContainersStrategy, "resize": pod.ResizeStrategy}},
		{kind: "PodTemplate", strategy: podtemplate.Strategy, returnsDeleted: true},
		{kind: "ReplicationController", short: "rc", category: all, strategy: replicationcontroller.Strategy, status: replicationcontroller.StatusStrategy,
			scalable: true, fields: replicationcontroller.GetAttrs},
		{kind: "ResourceQuota", short: "quota", strategy: resourcequota.Strategy, status: resourcequota.StatusStrategy, returnsDeleted: true},
		{kind: "Secret", strategy: secret.Strategy, fields: secret.GetAttrs},
		{kind: "ServiceAccount", short: "sa", strategy: serviceaccount.Strategy, returnsDeleted: true},
		{kind: "Service", short: "svc", category: all, strategy: service.Strategy, status: service.StatusStrategy, fields: service.GetAttrs, returnsDeleted: true},
	}
}

func storageRows() []row {
	return []row{
		{kind: "CSIDriver", strategy: csidriver.Strategy, returnsDeleted: true},
		{kind: "CSINode", strategy: csinode.Strategy, returnsDeleted: true},
		{kind: "CSIStorageCapacity", strategy: csistoragecapacity.Strategy},
		{kind: "StorageClass", short: "sc", strategy: storageclass.Strategy, returnsDeleted: true},
		{kind: "VolumeAttachment", strategy: volumeattachment.Strategy, status: volumeattachment.StatusStrategy, returnsDeleted: true},
		{kind: "VolumeAttributesClass", short: "vac", strategy: volumeattributesclass.Strategy, returnsDeleted: true},
	}
}

// admissionRows gives its strategies no authorizer, so whoever may write a policy may also name its parameters.
func admissionRows() []row {
	policy := validatingadmissionpolicy.NewStrategy(nil, noResolver{})
	return []row{
		{kind: "MutatingAdmissionPolicy", category: extensions, strategy: mutatingadmissionpolicy.NewStrategy(nil, noResolver{})},
		{kind: "MutatingAdmissionPolicyBinding", category: extensions, strategy: mutatingadmissionpolicybinding.NewStrategy(nil, nil, noResolver{})},
		{kind: "MutatingWebhookConfiguration", category: extensions, strategy: mutatingwebhookconfiguration.Strategy},
		{kind: "ValidatingAdmissionPolicy", category: extensions, strategy: policy, status: validatingadmissionpolicy.NewStatusStrategy(policy)},
		{kind: "ValidatingAdmissionPolicyBinding", category: extensions, strategy: validatingadmissionpolicybinding.NewStrategy(nil, nil, noResolver{})},
		{kind: "ValidatingWebhookConfiguration", category: extensions, strategy: validatingwebhookconfiguration.Strategy},
	}
}

func deviceRows() []row {
	claim := resourceclaim.NewStrategy(contextNamespaces{}, allowEverything)
	return []row{
		{kind: "DeviceClass", strategy: deviceclass.Strategy, returnsDeleted: true},
		{kind: "ResourceClaim", strategy: claim, status: resourceclaim.NewStatusStrategy(claim), returnsDeleted: true},
		{kind: "ResourceClaimTemplate", strategy: resourceclaimtemplate.NewStrategy(contextNamespaces{}), returnsDeleted: true},
		{kind: "ResourceSlice", strategy: resourceslice.Strategy, fields: resourceslice.GetAttrs, returnsDeleted: true},
	}
}
