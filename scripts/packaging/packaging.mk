# Installing and packaging. Nothing is built for a prefix, so an installed tree can be moved.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
VERSION := $(shell sed -n 's/.*define REGIONSTAT_VERSION "\(.*\)"/\1/p' shim/base/common.h)

# Paths reach the scripts in the environment, where no character needs quoting.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export LIBDIR := $(LIBDIR)
PACKAGING := BUILD=$(BUILD) VERSION=$(VERSION) scripts/packaging

.PHONY: install uninstall man dist deb

install: all
	@$(PACKAGING)/install install

uninstall:
	@$(PACKAGING)/install uninstall

man: $(BUILD)/regionstat
	@$(PACKAGING)/man-pages $(BUILD)/man

dist:
	@$(PACKAGING)/dist

deb: all
	@$(PACKAGING)/deb
