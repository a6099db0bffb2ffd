package kube

import "github.com/gitopsim/gitopsim/apiserver"

// Event records an Event about an object, folding repeats as client-go's recorder does.
func (e *Env) Event(about apiserver.Object, eventType, reason, message string) { panic("contract") }

// ContainerEvent is Event for a part of an object, such as "spec.containers{main}".
func (e *Env) ContainerEvent(about apiserver.Object, fieldPath, eventType, reason, message string) {
	panic("contract")
}
