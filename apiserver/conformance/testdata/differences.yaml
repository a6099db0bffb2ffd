# Known differences from kube-apiserver 1.34. An entry excuses the lines that
# match `line` in the requests whose names match `request`, and must still occur.

# Kubernetes itself changed between 1.34 and 1.37, whose libraries gitopsim runs.
- {request: "", line: '^.\.columnDefinitions\[[^]]*\]\.description', reason: the descriptions of columns were reworded}
- {request: "ServiceAccount: table", line: 'Secrets|cells', reason: 1.37 has no Secrets column}
- {request: "CSIStorageCapacity: table", line: 'columnDefinitions|cells', reason: 1.37 gives the kind columns of its own}
- {request: StatefulSet, line: maxUnavailable, reason: 1.37 defaults rollingUpdate.maxUnavailable}
- {request: CSIDriver, line: preventPodSchedulingIfMissing, reason: the field is newer than 1.34}
- {request: CSINode, line: '^\+.*\.status: \{\}', reason: the field is newer than 1.34}
- {request: ResourceSlice, line: '^-.*\.devices: null', reason: 1.37 leaves an empty list of devices out}
- {request: HorizontalPodAutoscaler, line: '^\+.*\.generation', reason: 1.37 counts an autoscaler's generations}
- request: "(IPAddress|RuntimeClass|StorageClass|VolumeAttributesClass): patch invalid"
  line: '^.\.(message|details\.causes)'
  reason: 1.37 words and orders the refusal to change an immutable field differently
- request: "(Job|Pod): replace"
  line: '^.\.(message|details\.causes)'
  reason: the message prints the internal pod spec, which has gained fields, and 1.37 reports fewer errors twice

# Messages that reveal internals of the program that sends them.
- {request: create an unknown kind, line: '^.\.message.*in scheme', reason: the message names a source file}
- {request: JSON patch that is no list, line: '^.\.message.*cannot unmarshal object', reason: the message names a Go type}
- {request: create from (broken JSON|nothing)|a widget without a kind, line: '^.\.message', reason: gitopsim does not quote the start of an unreadable body}
- {request: get as HTML|patch of an unknown type|widgets as protobuf, line: '^.\.(message|details)', reason: the real server's router writes these error messages; gitopsim names the accepted types}
- {request: GET /apis/extensions/, line: '^(\+\.|-: )', reason: an unknown group is answered with a Status where the real server sends plain text}

# What gitopsim leaves out or does differently.
- {request: ^GET /api/v1$, line: componentstatuses, reason: ComponentStatus is deprecated and not served}
- {request: ^GET /api/v1$, line: '^\+\.apiVersion', reason: the real server omits apiVersion from this one document}
- {request: ^GET /apis/apiextensions, line: storageVersionHash, reason: 'CRDs are stored as v1, not v1beta1'}
- {request: "v1 Node:", line: '^-.*\.spec\.taints', reason: 'a new node is not tainted as not ready, since it has no kubelet to wait for'}
- {request: FlowSchema, line: 'status|cells\[5\]', reason: 'priority and fairness are not modelled, so flow schemas get no status'}
- {request: ^merge patch with a number, line: 'cannot unmarshal number', reason: the patched object is quoted without its managedFields}
- {request: fieldSelector=spec.colour, line: '^\+.*hpa Update scale\]\.time', reason: the real server leaves out the time at which a custom resource was scaled}
- {request: accessreviews, line: '^.\.metadata', reason: 'reviews are not stored, and are given no field owners'}
- request: ^GET /apis/apps/v1/\$NS/deployments/web$
  line: '^\+\.metadata\.managedFields\[tester Update scale\]'
  reason: whoever scales to zero owns the replica count; the real server loses that, as a Scale omits a zero
