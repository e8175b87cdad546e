"""The inputs from which each fuzzer starts: `write(context, folder)` of NAME.py makes those of tests/fuzz/NAME.c."""
