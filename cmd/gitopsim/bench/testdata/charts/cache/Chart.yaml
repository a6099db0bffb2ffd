apiVersion: v2
name: cache
description: A subchart, for the benchmarks of check
version: 0.3.0
