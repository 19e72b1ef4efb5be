"""The loops over every base, in numba. They take bare pointers, allocate nothing and raise nothing.

Only `codes` may be imported elsewhere; call the rest through `bloodmark.reads.native.run_kernel`.
"""
