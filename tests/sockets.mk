# The unit test of shares links the part of the recorder that keeps them, and has its own counters.

$(BUILD)/tests/unit/shares: tests/unit/shares.c $(wildcard tests/unit/*.h) \
	$(patsubst %,$(BUILD)/obj/shim/recorder/server/%.o,look sockets/shares) $(CORE)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter-out %.h,$^) $(INIH) -lm
