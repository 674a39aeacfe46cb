"""Random tile programs, run on the interpreter and as compiled code. See docs/fuzzing.md."""
