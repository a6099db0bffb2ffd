# Requests, sent in order to both servers.
#
#   do      the method and path
#   body    sent as JSON; raw is sent as it is
#   type    the Content-Type, and accept the Accept header; see mediaTypes for short names
#   expect  the code that the real server must give, where later requests rely on it
#   await   first gives the real server time to catch up
#
# $NS is namespaces/shop, and $FILL is `repeat` letters. $LAST is that server's
# last successful answer, and $RV, $UID and $CONTINUE come from its metadata.

# Discovery
- {do: GET /api}
- {do: GET /api/v1}
- {do: GET /apis/apps}
- {do: GET /apis/apps/v1}
- {do: GET /apis/autoscaling}
- {do: GET /apis/autoscaling/v1}
- {do: GET /apis/batch/v1}
- {do: GET /apis/events.k8s.io/v1}
- {do: GET /apis/networking.k8s.io/v1}
- {do: GET /apis/policy/v1}
- {do: GET /apis/rbac.authorization.k8s.io/v1}
- {do: GET /apis/authorization.k8s.io/v1}
- {do: GET /apis/apiextensions.k8s.io/v1}
- {do: GET /healthz}

# Routes that do not exist
- {do: GET /apis/apps/v1beta1/deployments}
- {do: GET /apis/batch/v1beta1/cronjobs}
- {do: GET /apis/extensions/v1beta1/ingresses}
- {do: GET /api/v1/gadgets}
- {do: GET /api/v1/$NS/nodes}
- {do: GET /api/v1/$NS/configmaps/a/status}
- {do: POST /api/v1/configmaps, body: {metadata: {name: a}}}
- {do: PUT /api/v1/$NS/configmaps, body: {metadata: {name: a}}}
- {do: POST /api/v1/$NS/configmaps/a, body: {metadata: {name: a}}}
- {do: DELETE /api/v1/namespaces}

# Creation
- {name: create in a missing namespace, do: POST /api/v1/$NS/configmaps, body: {metadata: {name: a}}}
- {do: POST /api/v1/namespaces, body: {metadata: {name: shop}}}
- {do: POST /api/v1/$NS/serviceaccounts, body: {metadata: {name: default}}}
- {name: create without a name, do: POST /api/v1/$NS/configmaps, body: {}}
- {name: create with a bad name, do: POST /api/v1/$NS/configmaps, body: {metadata: {name: Not_Valid}}}
- {name: create in another namespace, do: POST /api/v1/$NS/configmaps, body: {metadata: {name: a, namespace: default}}}
- {name: create with a version, do: POST /api/v1/$NS/configmaps, body: {metadata: {name: a, resourceVersion: "5"}}}
- {name: create another kind, do: POST /api/v1/$NS/configmaps, body: {apiVersion: v1, kind: Secret, metadata: {name: a}}}
- {name: create an unknown kind, do: POST /api/v1/$NS/configmaps, body: {apiVersion: v1, kind: Gadget, metadata: {name: a}}}
- {name: create another version, do: POST /apis/apps/v1/$NS/deployments, body: {apiVersion: apps/v1beta1, kind: Deployment, metadata: {name: a}}}
- {name: create with a number for a string, do: POST /api/v1/$NS/configmaps, body: {metadata: {name: a}, data: {port: 80}}}
- {name: create from broken JSON, do: POST /api/v1/$NS/configmaps, raw: '{"metadata":'}
- {name: create from nothing, do: POST /api/v1/$NS/configmaps}
- {name: create from text, do: POST /api/v1/$NS/configmaps, type: text/plain, raw: hello}
- {name: create from YAML, do: POST /api/v1/$NS/secrets, type: yaml, accept: yaml, raw: "metadata:\n  name: from-yaml\n"}
- {name: create with a generated name, do: POST /api/v1/$NS/secrets, body: {metadata: {generateName: generated-}}}
- {name: create with system fields, do: POST /api/v1/$NS/secrets, body: {metadata: {name: sly, uid: mine, deletionTimestamp: "2001-01-01T00:00:00Z"}}}
- {name: create too much, do: POST /api/v1/$NS/configmaps, repeat: 3200000, body: {metadata: {name: a}, data: {a: $FILL}}}
- {name: create a large ConfigMap, do: POST /api/v1/$NS/configmaps, repeat: 1100000, body: {metadata: {name: a}, data: {a: $FILL}}}
- {name: create more than can be stored, do: POST /api/v1/$NS/podtemplates, repeat: 1700000, body: {metadata: {name: a}, template: {spec: {containers: [{name: a, image: a, args: [$FILL]}]}}}}
- {name: create with long annotations, do: POST /api/v1/$NS/configmaps, repeat: 300000, body: {metadata: {name: a, annotations: {a: $FILL}}}}
- {do: "POST /api/v1/$NS/configmaps?dryRun=All", body: {metadata: {name: a}}}
- {do: "POST /api/v1/$NS/configmaps?dryRun=Some", body: {metadata: {name: a}}}
- {do: "POST /api/v1/$NS/configmaps?fieldValidation=Odd", body: {metadata: {name: a}}}
- {do: "POST /api/v1/$NS/configmaps?fieldValidation=Strict", raw: '{"metadata":{"name":"a","name":"a"},"odd":1}'}
- {do: "POST /api/v1/$NS/configmaps?fieldValidation=Warn", raw: '{"metadata":{"name":"a","labels":{"tier":"gold"}},"data":{"a":"1"},"odd":1}'}
- {do: "POST /api/v1/$NS/configmaps?fieldValidation=Ignore", body: {metadata: {name: b, labels: {tier: iron}}, odd: 1}}
- {do: "POST /api/v1/$NS/configmaps?fieldManager=named", body: {metadata: {name: c}, immutable: true}}

# Reading
- {do: GET /api/v1/$NS/configmaps}
- {do: "GET /api/v1/$NS/configmaps?labelSelector=tier+in+(gold,tin)"}
- {do: "GET /api/v1/$NS/configmaps?labelSelector=!tier"}
- {do: "GET /api/v1/$NS/configmaps?labelSelector=a+b+c"}
- {do: "GET /api/v1/$NS/configmaps?labelSelector=tier=none"}
- {do: "GET /api/v1/configmaps?fieldSelector=metadata.namespace=shop,metadata.name!=a"}
- {do: "GET /api/v1/$NS/configmaps?fieldSelector=data.a=1"}
- {do: "GET /api/v1/$NS/secrets?fieldSelector=type=kubernetes.io/tls"}
- {do: "GET /api/v1/$NS/configmaps?limit=2"}
- {do: "GET /api/v1/$NS/configmaps?limit=2&continue=$CONTINUE"}
- {do: "GET /api/v1/$NS/configmaps?limit=1&labelSelector=tier"}
- {do: "GET /api/v1/$NS/configmaps?continue=odd"}
- {do: "GET /api/v1/$NS/configmaps?limit=many"}
- {do: "GET /api/v1/$NS/configmaps?resourceVersion=odd"}
- {do: "GET /api/v1/$NS/configmaps?resourceVersionMatch=Exact"}
- {do: "GET /api/v1/$NS/configmaps/a?resourceVersion=99999999"}
- {name: list as a table, do: GET /api/v1/$NS/configmaps, accept: table}
- {name: list as a table of objects, do: "GET /api/v1/$NS/configmaps?includeObject=Object", accept: table}
- {name: list as an empty table, do: GET /api/v1/$NS/pods, accept: table}
- {name: list metadata, do: GET /api/v1/$NS/configmaps, accept: metadatas}
- {name: get metadata, do: GET /api/v1/$NS/configmaps/a, accept: metadata}
- {name: get as HTML, do: GET /api/v1/$NS/configmaps/a, accept: text/html}
- {do: "GET /api/v1/$NS/configmaps?watch=1&timeoutSeconds=1&labelSelector=tier=gold"}
- {do: "GET /api/v1/watch/$NS/configmaps/b?timeoutSeconds=1"}

# Updates
- {name: update another name, do: PUT /api/v1/$NS/configmaps/a, body: {metadata: {name: b}}}
- {name: update what is missing, do: PUT /api/v1/$NS/configmaps/z, body: {metadata: {name: z}}}
- {name: update an old version, do: PUT /api/v1/$NS/configmaps/a, body: {metadata: {name: a, resourceVersion: "1"}}}
- {name: update another UID, do: PUT /api/v1/$NS/configmaps/a, body: {metadata: {name: a, uid: other}}}
- {name: update what is immutable, do: PUT /api/v1/$NS/configmaps/c, body: {metadata: {name: c}, immutable: true, data: {a: b}}}
- {name: update to create a Lease, do: PUT /apis/coordination.k8s.io/v1/$NS/leases/lock, body: {metadata: {name: lock}}}
- {name: update a Lease without a version, do: PUT /apis/coordination.k8s.io/v1/$NS/leases/lock, body: {metadata: {name: lock}}}
- {name: update as another manager, do: "PUT /api/v1/$NS/configmaps/a?fieldManager=other", body: {metadata: {name: a, labels: {tier: gold}}, data: {a: "2", b: "3"}}}

# Patches
- {name: JSON patch, do: PATCH /api/v1/$NS/configmaps/a, type: json, body: [{op: remove, path: /data/b}, {op: add, path: /data/c, value: "4"}]}
- {name: JSON patch that fails its test, do: PATCH /api/v1/$NS/configmaps/a, type: json, body: [{op: test, path: /data/a, value: none}]}
- {name: JSON patch of a missing path, do: PATCH /api/v1/$NS/configmaps/a, type: json, body: [{op: remove, path: /odd/odd}]}
- {name: JSON patch with an unknown operation, do: PATCH /api/v1/$NS/configmaps/a, type: json, body: [{op: shuffle, path: /data}]}
- {name: JSON patch that is no list, do: PATCH /api/v1/$NS/configmaps/a, type: json, body: {op: remove}}
- {name: merge patch that is broken, do: PATCH /api/v1/$NS/configmaps/a, type: merge, raw: "{"}
- {name: merge patch of the name, do: PATCH /api/v1/$NS/configmaps/a, type: merge, body: {metadata: {name: z}}}
- {name: merge patch of an old version, do: PATCH /api/v1/$NS/configmaps/a, type: merge, body: {metadata: {resourceVersion: "1"}}}
- {name: merge patch with an unknown field, do: PATCH /api/v1/$NS/configmaps/a, type: merge, body: {odd: 1}}
- {name: merge patch with a number for a string, do: PATCH /api/v1/$NS/configmaps/b, type: merge, body: {data: {a: 1}}}
- {name: strategic patch with a number for a string, do: PATCH /api/v1/$NS/configmaps/b, type: strategic, body: {data: {a: 1}}}
- {name: strict strategic patch, do: "PATCH /api/v1/$NS/configmaps/a?fieldValidation=Strict", type: strategic, body: {odd: 1}}
- {name: strategic patch with a bad directive, do: PATCH /api/v1/$NS/configmaps/a, type: strategic, body: {data: {$patch: odd}}}
- {name: patch what is missing, do: PATCH /api/v1/$NS/configmaps/z, type: merge, body: {}}
- {name: patch of an unknown type, do: PATCH /api/v1/$NS/configmaps/a, body: {}}
- {name: patch with force, do: "PATCH /api/v1/$NS/configmaps/a?force=true", type: merge, body: {}}
- {name: clear the owners, do: PATCH /api/v1/$NS/configmaps/b, type: merge, body: {metadata: {managedFields: [{}]}}}
- {name: patch what nobody owns, do: PATCH /api/v1/$NS/configmaps/b, type: merge, body: {data: {a: "1"}}}

# Server-side apply
- {name: apply without a manager, do: PATCH /api/v1/$NS/configmaps/d, type: apply, body: &d {apiVersion: v1, kind: ConfigMap, metadata: {name: d}, data: {a: "1", b: "2"}}}
- {name: apply to create, do: "PATCH /api/v1/$NS/configmaps/d?fieldManager=one", type: apply, body: *d}
- {name: apply the same, do: "PATCH /api/v1/$NS/configmaps/d?fieldManager=one", type: apply, body: *d}
- {name: apply a conflict, do: "PATCH /api/v1/$NS/configmaps/d?fieldManager=two", type: apply, body: &rival {apiVersion: v1, kind: ConfigMap, metadata: {name: d}, data: {a: "9"}}}
- {name: apply by force, do: "PATCH /api/v1/$NS/configmaps/d?fieldManager=two&force=true", type: apply, body: *rival}
- {name: apply less, do: "PATCH /api/v1/$NS/configmaps/d?fieldManager=one", type: apply, body: {apiVersion: v1, kind: ConfigMap, metadata: {name: d}}}
- {name: apply over what nobody owns, do: "PATCH /api/v1/$NS/configmaps/b?fieldManager=one", type: apply, body: {apiVersion: v1, kind: ConfigMap, data: {a: "2"}}}
- {name: apply an unknown field, do: "PATCH /api/v1/$NS/configmaps/d?fieldManager=one", type: apply, body: {apiVersion: v1, kind: ConfigMap, metadata: {name: d}, odd: 1}}
- {name: apply without a kind, do: "PATCH /api/v1/$NS/configmaps/d?fieldManager=one", type: apply, body: {metadata: {name: d}}}
- {name: apply another name, do: "PATCH /api/v1/$NS/configmaps/e?fieldManager=one", type: apply, body: *d}
- {name: apply owners, do: "PATCH /api/v1/$NS/configmaps/d?fieldManager=one", type: apply, body: {apiVersion: v1, kind: ConfigMap, metadata: {managedFields: [{manager: me}]}}}
- {name: apply broken YAML, do: "PATCH /api/v1/$NS/configmaps/d?fieldManager=one", type: apply, raw: "a: ["}
- {name: apply a repeated key, do: "PATCH /api/v1/$NS/configmaps/d?fieldManager=one&fieldValidation=Strict", type: apply, raw: "apiVersion: v1\nkind: ConfigMap\nkind: ConfigMap\n"}

# Deletion
- {name: delete another UID, do: DELETE /api/v1/$NS/configmaps/a, body: {preconditions: {uid: other}}}
- {name: delete an old version, do: DELETE /api/v1/$NS/configmaps/a, body: {preconditions: {resourceVersion: "1"}}}
- {do: "DELETE /api/v1/$NS/configmaps/a?propagationPolicy=Odd"}
- {do: "DELETE /api/v1/$NS/configmaps/a?dryRun=All"}
- {do: "DELETE /api/v1/$NS/configmaps/a?propagationPolicy=Foreground"}
- {name: create what is being deleted, do: POST /api/v1/$NS/configmaps, body: {metadata: {name: a}}}
- {name: add a finalizer too late, do: PATCH /api/v1/$NS/configmaps/a, type: merge, body: {metadata: {finalizers: [example.com/late]}}}
- {do: "DELETE /api/v1/$NS/configmaps/a?propagationPolicy=Orphan"}
- {name: remove the last finalizer, do: PATCH /api/v1/$NS/configmaps/a, type: merge, body: {metadata: {finalizers: null}}}
- {do: DELETE /api/v1/$NS/configmaps/a}
- {do: "DELETE /api/v1/$NS/configmaps?labelSelector=tier"}
- {name: list after deleting a collection, do: GET /api/v1/$NS/configmaps}
- {do: DELETE /api/v1/namespaces/default}
- {name: create a namespace to delete, do: POST /api/v1/namespaces, body: {metadata: {name: doomed}}}
- {do: DELETE /api/v1/namespaces/doomed}
- {name: delete a namespace again, do: DELETE /api/v1/namespaces/doomed}
- {do: POST /api/v1/namespaces/doomed/configmaps, await: true, body: {metadata: {name: a}}}
- {do: PUT /api/v1/namespaces/doomed/finalize, body: {metadata: {name: doomed}, spec: {finalizers: []}}}
- {do: GET /api/v1/namespaces/doomed}

# Status and scale
- do: POST /apis/apps/v1/$NS/deployments
  expect: 201
  body: {metadata: {name: web}, status: {replicas: 7}, spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: a, image: a}, {name: b, image: b}]}}}}
- {name: patch one container, do: PATCH /apis/apps/v1/$NS/deployments/web, type: strategic, body: {spec: {template: {spec: {containers: [{name: b, image: "b:2"}, {name: a, $patch: delete}]}}}}}
- {name: patch without the merge key, do: PATCH /apis/apps/v1/$NS/deployments/web, type: strategic, body: {spec: {template: {spec: {containers: [{image: c}]}}}}}
- {do: "PATCH /apis/apps/v1/$NS/deployments/web/status?fieldManager=controller", type: merge, body: {spec: {replicas: 9}, status: {replicas: 1}}}
- {name: patch an invalid status, do: PATCH /apis/apps/v1/$NS/deployments/web/status, type: merge, body: {status: {replicas: -1}}}
- {do: "PATCH /apis/apps/v1/$NS/deployments/web/status?fieldManager=applier", type: apply, body: {apiVersion: apps/v1, kind: Deployment, status: {readyReplicas: 1}}}
- {do: GET /apis/apps/v1/$NS/deployments/web/scale}
- {do: "PUT /apis/apps/v1/$NS/deployments/web/scale?fieldManager=hpa", body: {metadata: {name: web}, spec: {replicas: 4}}}
- {name: scale below zero, do: PATCH /apis/apps/v1/$NS/deployments/web/scale, type: merge, body: {spec: {replicas: -1}}}
- {name: scale an old version, do: PUT /apis/apps/v1/$NS/deployments/web/scale, body: {metadata: {name: web, resourceVersion: "1"}, spec: {replicas: 4}}}
- {name: apply a scale, do: "PATCH /apis/apps/v1/$NS/deployments/web/scale?fieldManager=applier&force=true", type: apply, body: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: web}, spec: {replicas: 5}}}
- {name: scale to zero, do: PATCH /apis/apps/v1/$NS/deployments/web/scale, type: merge, body: {spec: {replicas: 0}}}
- {do: GET /apis/apps/v1/$NS/deployments/web}
- {do: GET /apis/apps/v1/$NS/deployments/none/scale}

# Pods
- {do: POST /api/v1/$NS/pods, body: {metadata: {name: web, labels: {app: guarded}}, spec: {containers: [{name: a, image: a}]}}}
- {name: change a pod's spec, do: PATCH /api/v1/$NS/pods/web, type: merge, body: {spec: {containers: []}}}
- {do: GET /api/v1/$NS/pods/web/log}
- {do: "GET /api/v1/$NS/pods/web/log?container=z"}
- {do: "GET /api/v1/$NS/pods/web/log?tailLines=-1"}
- {do: GET /api/v1/$NS/pods/none/log}
- {do: POST /api/v1/$NS/pods/web/binding, body: {metadata: {name: web}, target: {name: one}}}
- {name: bind again, do: POST /api/v1/$NS/pods/web/binding, body: {metadata: {name: web}, target: {name: two}}}
- {do: PATCH /api/v1/$NS/pods/web/status, type: strategic, body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}}
- {do: "GET /api/v1/$NS/pods?fieldSelector=spec.nodeName=one,status.phase=Running", accept: table}
- {do: PATCH /api/v1/$NS/pods/web/ephemeralcontainers, type: strategic, body: {spec: {ephemeralContainers: [{name: debug, image: debug}]}}}
- {do: POST /apis/policy/v1/$NS/poddisruptionbudgets, body: {metadata: {name: guard}, spec: {minAvailable: 1, selector: {matchLabels: {app: guarded}}}}}
- {name: exhaust a budget, do: PATCH /apis/policy/v1/$NS/poddisruptionbudgets/guard/status, type: merge, body: {status: {observedGeneration: 1, currentHealthy: 1, desiredHealthy: 1}}}
- {name: evict beyond a budget, do: POST /api/v1/$NS/pods/web/eviction, body: &eviction {apiVersion: policy/v1, kind: Eviction, metadata: {name: web}}}
- {name: refill a budget, do: PATCH /apis/policy/v1/$NS/poddisruptionbudgets/guard/status, type: merge, body: {status: {disruptionsAllowed: 1}}}
- {name: evict, expect: 201, do: POST /api/v1/$NS/pods/web/eviction, body: *eviction}
- {do: GET /apis/policy/v1/$NS/poddisruptionbudgets/guard}
- {name: get an evicted pod, do: GET /api/v1/$NS/pods/web}
- {do: "DELETE /api/v1/$NS/pods/web?gracePeriodSeconds=20"}
- {do: "DELETE /api/v1/$NS/pods/web?gracePeriodSeconds=0"}
- {name: evict what is gone, do: POST /api/v1/$NS/pods/web/eviction, body: *eviction}

# Services
- {name: fixed address and port, do: POST /api/v1/$NS/services, body: {metadata: {name: fixed}, spec: {type: NodePort, clusterIP: 10.96.0.50, ports: [{port: 80, nodePort: 30010}]}}}
- {name: address in use, do: POST /api/v1/$NS/services, body: {metadata: {name: a}, spec: {clusterIP: 10.96.0.50, ports: [{port: 80}]}}}
- {name: address out of range, do: POST /api/v1/$NS/services, body: {metadata: {name: a}, spec: {clusterIP: 10.1.0.1, ports: [{port: 80}]}}}
- {name: address that is none, do: POST /api/v1/$NS/services, body: {metadata: {name: a}, spec: {clusterIP: odd, ports: [{port: 80}]}}}
- {name: port in use, do: POST /api/v1/$NS/services, body: {metadata: {name: a}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30010}]}}}
- {name: port out of range, do: POST /api/v1/$NS/services, body: {metadata: {name: a}, spec: {type: NodePort, ports: [{port: 80, nodePort: 80}]}}}
- {name: dual stack, do: POST /api/v1/$NS/services, body: {metadata: {name: a}, spec: {ipFamilyPolicy: RequireDualStack, ports: [{port: 80}]}}}
- {name: IPv6, do: POST /api/v1/$NS/services, body: {metadata: {name: a}, spec: {ipFamilies: [IPv6], ports: [{port: 80}]}}}
- {name: preferably dual stack, do: POST /api/v1/$NS/services, body: {metadata: {name: either}, spec: {ipFamilyPolicy: PreferDualStack, ports: [{port: 80}]}}}
- {name: headless, do: POST /api/v1/$NS/services, body: {metadata: {name: headless}, spec: {clusterIP: None, selector: {app: web}}}}
- {name: headless without a selector, do: POST /api/v1/$NS/services, body: {metadata: {name: manual}, spec: {clusterIP: None}}}
- {name: external name, do: POST /api/v1/$NS/services, body: {metadata: {name: outside}, spec: {type: ExternalName, externalName: example.com}}}
- {name: load balancer, do: POST /api/v1/$NS/services, body: {metadata: {name: front}, spec: {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{name: a, port: 53}, {name: b, port: 53, protocol: UDP}]}}}
- {name: change an address, do: PATCH /api/v1/$NS/services/fixed, type: merge, body: {spec: {clusterIP: 10.96.0.51}}}
- {name: replace and keep what was allocated, do: PUT /api/v1/$NS/services/fixed, body: {metadata: {name: fixed}, spec: {type: NodePort, ports: [{port: 81}]}}}
- {name: drop the node ports, do: PATCH /api/v1/$NS/services/fixed, type: merge, body: {spec: {type: ClusterIP}}}
- {name: drop the load balancer, do: PATCH /api/v1/$NS/services/front, type: merge, body: {spec: {type: ClusterIP}}}
- {name: become an external name, do: PATCH /api/v1/$NS/services/fixed, type: merge, body: {spec: {type: ExternalName, externalName: example.com}}}
- {name: cease to be an external name, do: PATCH /api/v1/$NS/services/outside, type: merge, body: {spec: {type: ClusterIP, externalName: null, ports: [{port: 80}]}}}

# Reviews
- {do: POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews, body: {spec: {resourceAttributes: {verb: get, resource: pods}}}}
- {do: POST /apis/authorization.k8s.io/v1/subjectaccessreviews, body: {spec: {user: ada, resourceAttributes: {verb: get, resource: pods}}}}
- {do: GET /apis/authorization.k8s.io/v1/subjectaccessreviews}

# Custom resources
- name: a definition that is not structural
  do: POST /apis/apiextensions.k8s.io/v1/customresourcedefinitions
  body: {metadata: {name: bads.example.com}, spec: {group: example.com, scope: Cluster, names: {kind: Bad, plural: bads}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {}}}}}]}}
- name: define widgets
  expect: 201
  do: POST /apis/apiextensions.k8s.io/v1/customresourcedefinitions
  body:
    metadata: {name: widgets.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Widget, plural: widgets, shortNames: [wd], categories: [toys]}
      versions:
      - name: v1
        served: true
        storage: true
        subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
        selectableFields: [{jsonPath: .spec.colour}]
        additionalPrinterColumns: [{name: Colour, type: string, jsonPath: .spec.colour}, {name: Age, type: date, jsonPath: .metadata.creationTimestamp}]
        schema: &schema
          openAPIV3Schema:
            type: object
            properties:
              spec:
                type: object
                required: [colour]
                x-kubernetes-validations: [{rule: self.size < 10, message: too big}]
                properties:
                  size: {type: integer, default: 1}
                  colour: {type: string}
                  serial: {type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: cannot change}]}
                  extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
                  parts: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object, required: [name], properties: {name: {type: string}}}}
              status: {type: object, properties: {size: {type: integer}}}
      - {name: v1beta1, served: true, storage: false, deprecated: true, selectableFields: [{jsonPath: .spec.colour}], schema: *schema}
- name: define a rival
  await: true
  do: POST /apis/apiextensions.k8s.io/v1/customresourcedefinitions
  body: {metadata: {name: rivals.example.com}, spec: {group: example.com, scope: Cluster, names: {kind: Widget, listKind: Rivals, singular: rival, plural: rivals}, versions: &plain [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}
- name: define gizmos
  do: POST /apis/apiextensions.k8s.io/v1/customresourcedefinitions
  body: {metadata: {name: gizmos.example.com}, spec: {group: example.com, scope: Cluster, names: {kind: Gizmo, plural: gizmos}, versions: *plain}}
- {do: GET /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com, await: true}
- {do: GET /apis/apiextensions.k8s.io/v1/customresourcedefinitions/rivals.example.com}
- {do: GET /apis/example.com}
- {do: GET /apis/example.com/v1}
- {name: a widget without a kind, do: POST /apis/example.com/v1/$NS/widgets, body: {metadata: {name: a}}}
- {name: a widget of another kind, do: POST /apis/example.com/v1/$NS/widgets, body: {apiVersion: example.com/v1, kind: Gizmo, metadata: {name: a}}}
- {name: a widget of another version, do: POST /apis/example.com/v1/$NS/widgets, body: {apiVersion: example.com/v1beta1, kind: Widget, metadata: {name: a}}}
- {name: a widget that lacks a field, do: POST /apis/example.com/v1/$NS/widgets, body: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {}}}
- {name: a widget with bad metadata, do: POST /apis/example.com/v1/$NS/widgets, body: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a, labels: {a: 1}}}}
- name: a strict widget
  do: POST /apis/example.com/v1/$NS/widgets?fieldValidation=Strict
  body: &odd {apiVersion: example.com/v1, kind: Widget, metadata: {name: a, odd: 1}, status: {size: 3}, spec: {colour: blue, serial: one, odd: 1, extra: {kept: [1.5]}, parts: [{name: wheel}]}}
- {name: a pruned widget, expect: 201, do: POST /apis/example.com/v1/$NS/widgets, body: *odd}
- {name: break a transition rule, do: PATCH /apis/example.com/v1/$NS/widgets/a, type: merge, body: {spec: {serial: two}}}
- {name: repeat a key in a list, do: PATCH /apis/example.com/v1/$NS/widgets/a, type: merge, body: {spec: {parts: [{name: a}, {name: a}]}}}
- {name: apply to a list, do: "PATCH /apis/example.com/v1beta1/$NS/widgets/a?fieldManager=one", type: apply, body: {apiVersion: example.com/v1beta1, kind: Widget, spec: {parts: [{name: door}]}}}
- {name: apply an unknown field to a widget, do: "PATCH /apis/example.com/v1/$NS/widgets/a?fieldManager=one", type: apply, body: {apiVersion: example.com/v1, kind: Widget, spec: {odd: 1}}}
- {do: PATCH /apis/example.com/v1/$NS/widgets/a/status, type: merge, body: {spec: {colour: red}, status: {size: 2}}}
- {do: "PATCH /apis/example.com/v1/$NS/widgets/a/scale?fieldManager=hpa", type: merge, body: {spec: {replicas: 4}}}
- {do: "GET /apis/example.com/v1/widgets?fieldSelector=spec.colour=blue"}
- {do: "GET /apis/example.com/v1/widgets?fieldSelector=spec.size=1"}
- {do: GET /apis/example.com/v1beta1/$NS/widgets/a/status}
- {name: widgets as protobuf, do: GET /apis/example.com/v1/widgets, accept: application/vnd.kubernetes.protobuf}
- {do: POST /apis/example.com/v1/gizmos, body: {apiVersion: example.com/v1, kind: Gizmo, metadata: {name: held, finalizers: [example.com/hold]}}}
- {do: DELETE /apis/apiextensions.k8s.io/v1/customresourcedefinitions/gizmos.example.com}
- {name: a gizmo too late, await: true, do: POST /apis/example.com/v1/gizmos, body: {apiVersion: example.com/v1, kind: Gizmo, metadata: {name: late}}}
- {do: GET /apis/example.com/v1/gizmos/held}
