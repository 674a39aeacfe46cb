"""Other people's cuTile kernels, timed beside NVIDIA's compiler. See docs/benchmarks.md."""
