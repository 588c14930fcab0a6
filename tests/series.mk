# The unit test of a series links the part of the recorder that keeps one.

$(BUILD)/tests/unit/series: tests/unit/series.c $(wildcard tests/unit/*.h) \
	$(patsubst %,$(BUILD)/obj/shim/recorder/server/%.o,look history series series_file) $(CORE)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter-out %.h,$^) $(INIH) -lm
