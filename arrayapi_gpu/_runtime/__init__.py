"""Devices and what each one owns: a memory pool and a kernel cache."""
