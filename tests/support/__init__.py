"""What the tests and benchmarks share: a real server, the real command, and the corpus."""
