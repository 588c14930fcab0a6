# make bench [ROWS='pair start'] [PAPI_DIR=PREFIX]

.PHONY: bench

bench: all
	@BUILD=$(BUILD) CC='$(CC)' tests/bench/bench $(ROWS)
