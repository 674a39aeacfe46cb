"""The benchmark suite: its workloads, and the code that compiles, measures and reports them."""
