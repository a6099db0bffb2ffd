# 15 constraints, which the fleet passes. Ten are for pods.
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NoLatest, metadata: {name: all}, spec: {match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: OwnRegistry, metadata: {name: all}, spec: {match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NoPrivileged, metadata: {name: all}, spec: {match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NoRoot, metadata: {name: all}, spec: {match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: FewCapabilities, metadata: {name: all}, spec: {match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NoHostPorts, metadata: {name: all}, spec: {match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NoHostPath, metadata: {name: all}, spec: {match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NamedApp, metadata: {name: all}, spec: {match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NoHostNetwork, metadata: {name: all}, spec: {match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NoTTY, metadata: {name: all}, spec: {match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NoNodePort, metadata: {name: all}, spec: {match: {kinds: [{apiGroups: [""], kinds: [Service]}]}}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: FewReplicas, metadata: {name: all}, spec: {match: {kinds: [{apiGroups: ["apps"], kinds: [Deployment]}]}}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NoPasswords, metadata: {name: all}, spec: {match: {kinds: [{apiGroups: [""], kinds: [ConfigMap]}]}}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: ShortName, metadata: {name: all}, spec: {match: {kinds: [{apiGroups: [""], kinds: [Namespace]}]}}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: OnlyHTTPS, metadata: {name: all}, spec: {match: {kinds: [{apiGroups: ["networking.k8s.io"], kinds: [Ingress]}]}}}
