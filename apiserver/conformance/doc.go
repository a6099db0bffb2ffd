// Package conformance sends the same requests to gitopsim and to a real kube-apiserver, and compares the
// responses. It has only tests, which need kube-apiserver and etcd on PATH:
//
//	go test -tags conformance ./apiserver/conformance
package conformance
