"""Every hint, in and out of its range. None may change a result or fail a build."""

# A hint's values, after None for its absence.
KERNEL = {
    "occupancy": {None: 24, 2: 2, 1: 1, 3: 1, 4: 0.5, 32: 1, 0: 0.3, -1: 0.2},
    "num_worker_warps_per_cta": {
        None: 24,
        4: 1.5,
        8: 2,
        1: 0.5,
        2: 0.5,
        16: 0.3,
        3: 0.3,
        0: 0.2,
        64: 0.2,
    },
    "num_cta_in_cga": {None: 14, 2: 5, 1: 0.5, 4: 0.5, 3: 0.2, 16: 0.2, 0: 0.2},
}
ACCESS = {
    "allow_tma": {None: 16, "false": 2, "true": 1},
    "latency": {None: 12, 2: 2, 3: 1, 10: 1, 1: 1, 99: 0.2, 0: 0.1, -1: 0.1},
}


def choose(c, hints):
    values = {name: c.pick(f"hint {name}", options) for name, options in hints.items()}
    return ", ".join(f"{name} = {x}" for name, x in values.items() if x is not None)


def for_kernel(c):
    hints = choose(c, KERNEL)
    return f"optimization_hints = {{{hints}}}" * bool(hints)


def for_access(c):
    return choose(c, ACCESS)
