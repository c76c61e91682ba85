"""Compiling and caching. Only this folder touches the internals of Numba and llvmlite."""
