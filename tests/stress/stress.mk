# `make stress` is the long form of the suites that scripts/test runs briefly.

STRESS_ROUNDS ?= 2000

.PHONY: stress thread-sanitized

thread-sanitized:
	$(MAKE) BUILD=$(BUILD)/tsan CC=gcc CFLAGS='-O1 -g -fsanitize=thread' \
		CPPFLAGS='-include tests/stress/under_tsan.h' \
		$(BUILD)/tsan/libregionstat.so $(BUILD)/tsan/tests/programs/race_writer

stress: all test-programs thread-sanitized
	BUILD=$(BUILD) STRESS_ROUNDS=$(STRESS_ROUNDS) bats --timing tests/races.bats tests/real-programs.bats tests/real-servers.bats \
		tests/function-names.bats tests/function-programs.bats tests/mpi-lammps.bats
