apiVersion: v2
name: service
description: A web service, for the benchmarks of check
version: 1.4.0
appVersion: "2.0"
