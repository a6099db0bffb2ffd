package kube

import "k8s.io/apimachinery/pkg/runtime/schema"

// The kinds that controllers watch and look up.
var (
	ConfigMap               = schema.GroupKind{Kind: "ConfigMap"}
	Endpoints               = schema.GroupKind{Kind: "Endpoints"}
	Event                   = schema.GroupKind{Kind: "Event"}
	Namespace               = schema.GroupKind{Kind: "Namespace"}
	Node                    = schema.GroupKind{Kind: "Node"}
	PersistentVolume        = schema.GroupKind{Kind: "PersistentVolume"}
	PersistentVolumeClaim   = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	Pod                     = schema.GroupKind{Kind: "Pod"}
	ReplicationController   = schema.GroupKind{Kind: "ReplicationController"}
	ResourceQuota           = schema.GroupKind{Kind: "ResourceQuota"}
	Secret                  = schema.GroupKind{Kind: "Secret"}
	Service                 = schema.GroupKind{Kind: "Service"}
	ServiceAccount          = schema.GroupKind{Kind: "ServiceAccount"}
	ControllerRevision      = schema.GroupKind{Group: "apps", Kind: "ControllerRevision"}
	DaemonSet               = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	Deployment              = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	ReplicaSet              = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	StatefulSet             = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	HorizontalPodAutoscaler = schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}
	CronJob                 = schema.GroupKind{Group: "batch", Kind: "CronJob"}
	Job                     = schema.GroupKind{Group: "batch", Kind: "Job"}
	EndpointSlice           = schema.GroupKind{Group: "discovery.k8s.io", Kind: "EndpointSlice"}
	PodBehavior             = schema.GroupKind{Group: "gitopsim.dev", Kind: "PodBehavior"}
	Ingress                 = schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}
	PodDisruptionBudget     = schema.GroupKind{Group: "policy", Kind: "PodDisruptionBudget"}
	ClusterRole             = schema.GroupKind{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole"}
	StorageClass            = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
)
