# The one unit test that demangles.
$(BUILD)/tests/unit/function_names: INIH += $(DEMANGLER)
