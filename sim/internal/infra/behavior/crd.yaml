apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: podbehaviors.gitopsim.dev
spec:
  group: gitopsim.dev
  scope: Cluster
  names:
    kind: PodBehavior
    listKind: PodBehaviorList
    plural: podbehaviors
    singular: podbehavior
    shortNames: [pb]
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - {name: Image, type: string, jsonPath: .spec.image}
    - {name: Namespace, type: string, jsonPath: .spec.namespace}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: PodBehavior says what the containers of matching pods would do if they ran.
        type: object
        required: [spec]
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata: {type: object}
          spec:
            description: Which pods, and what they do. Of image, namespace, selector and container, all that are given must match.
            type: object
            properties:
              image:
                description: Matches pods that have a container with this image. * stands for any text and ? for one character.
                type: string
              namespace:
                description: Matches pods in this namespace.
                type: string
              container:
                description: Matches pods that have a container or init container of this name, and affects only that one.
                type: string
              selector:
                description: Matches pods by their labels.
                type: object
                properties:
                  matchLabels:
                    type: object
                    additionalProperties: {type: string}
                  matchExpressions:
                    type: array
                    items:
                      type: object
                      required: [key, operator]
                      properties:
                        key: {type: string}
                        operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                        values: {type: array, items: {type: string}}
              readyAfter:
                description: Time from scheduling until the pod is ready, such as 40s or 1m30s. The default is 2s.
                type: string
                pattern: &duration '^(0|([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h)){1,4})$'
              runFor:
                description: Time from scheduling until a container that is meant to finish, or that fails, exits. The default is 5s, or at once for a crash.
                type: string
                pattern: *duration
              stopAfter:
                description: Time from deletion until the pod is gone, at most its grace period. The default is 1s.
                type: string
                pattern: *duration
              neverReady:
                description: The container runs but fails its readiness probe.
                type: boolean
              pullFails:
                description: The image cannot be pulled, which gives ErrImagePull and then ImagePullBackOff.
                type: boolean
              exitCode:
                description: If not zero, a Job's pod fails and a pod that is restarted goes into CrashLoopBackOff.
                type: integer
                minimum: 0
                maximum: 255
              oomKilled:
                description: The container is killed for lack of memory, with exit code 137.
                type: boolean
              failTimes:
                description: Limits pullFails, exitCode and oomKilled to the first so many attempts.
                type: integer
                minimum: 1
                maximum: 1000000
              cpu:
                description: Total load, shared evenly by the matching running pods. By default each uses 1m.
                x-kubernetes-int-or-string: true
                minimum: 0
                pattern: &quantity '^[0-9]{1,12}(\.[0-9]+)?([numkMGT]|[KMGT]i)?$'
              memory:
                description: What each pod uses. Above the container's limit, it is OOMKilled. The default is 10Mi.
                x-kubernetes-int-or-string: true
                minimum: 0
                pattern: *quantity
              load:
                description: Changes to cpu and memory over time, counted from when this spec was last changed.
                type: array
                items:
                  type: object
                  required: [after]
                  properties:
                    after: {type: string, pattern: *duration}
                    cpu: {x-kubernetes-int-or-string: true, minimum: 0, pattern: *quantity}
                    memory: {x-kubernetes-int-or-string: true, minimum: 0, pattern: *quantity}
              logs:
                description: Lines that the container prints when it starts, in place of its simulated life.
                type: array
                items: {type: string}
