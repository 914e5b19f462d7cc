"""Workloads, and a runner that times them beside other libraries."""
