# The unit test of the recorder's connections links that part of it, and stands in for the rest.

$(BUILD)/tests/unit/peers: tests/unit/peers.c $(wildcard tests/unit/*.h) \
		$(BUILD)/obj/shim/recorder/server/peers.o $(CORE)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter-out %.h,$^)
