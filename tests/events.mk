# The assembler embeds the presets, so the compiler does not know that they are a dependency.
$(BUILD)/obj/shim/events/presets.o: $(wildcard config/presets/*.ini)
