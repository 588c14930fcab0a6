# The unit test of shares links the part of the recorder that keeps them, and has its own counters.

$(BUILD)/tests/unit/shares: tests/unit/shares.c $(wildcard tests/unit/*.h) \
	$(patsubst %,$(BUILD)/obj/shim/recorder/server/%.o,look history intervals series series_file \
		sockets/shared_column sockets/shares sockets/sharing sockets/slice) $(CORE)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter-out %.h,$^) $(INIH) -lm
