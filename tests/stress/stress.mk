# `make stress` is the long form of the suites that scripts/test runs briefly.

STRESS_ROUNDS ?= 1000

.PHONY: stress

stress: all test-programs
	BUILD=$(BUILD) STRESS_ROUNDS=$(STRESS_ROUNDS) bats --timing tests/races.bats tests/real-programs.bats
