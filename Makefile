VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
# The distribution's own Python sees the packages that `make deps` installs.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wundef -Wstrict-prototypes
# Rows such as [COL_X] = {"key", "TITLE", unit, "help"} leave the rest at zero on purpose. gcc
# accepts that below a designator, and clang does not.
WARNINGS += $(if $(findstring clang,$(CC)),-Wno-missing-field-initializers)
STRICT := -Wpedantic -Wconversion -Wsign-conversion -Wmissing-prototypes -Wold-style-definition \
          -Wcast-qual -Wwrite-strings -Wdouble-promotion $(if $(WERROR),-Werror)
HARDENING ?= -fstack-protector-strong -fstack-clash-protection -fPIE \
             $(if $(filter -O -O1 -O2 -O3 -Os,$(CFLAGS)),-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
HARDENING_LDFLAGS ?= -pie -Wl,-z,relro,-z,now,-z,noexecstack

# Expanded when used, so that `make deps run` asks after the packages have arrived.
PACKAGE_CFLAGS = $(filter -I%,$(shell $(PKG_CONFIG) --cflags ncursesw inih 2>/dev/null))
PACKAGE_LIBS = $(shell $(PKG_CONFIG) --libs ncursesw inih 2>/dev/null || echo -lncursesw -linih)
LANGUAGE = -std=c11 -D_GNU_SOURCE -DHWTOP_VERSION='"$(VERSION)"' -Isrc -I. -I$(BUILD)/generated \
           $(PACKAGE_CFLAGS) $(CPPFLAGS)
# -MD lists the system's headers too, which a compiler cache must watch.
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(HARDENING) $(CFLAGS) -MD -MP
LINK = $(CC) $(CFLAGS) $(HARDENING_LDFLAGS) -Wl,--as-needed $(LDFLAGS)
LIBS = $(PACKAGE_LIBS) -ldl -lm $(LDLIBS)
# Packed relocations save 170 kB of every run's memory, but only a recent linker and libc have them.
PACKING := -Wl,-z,pack-relative-relocs
TRIED_PACKING = $(shell { echo 'char *text = ""; int main(void) { return *text; }' | \
    $(LINK) -fPIE $(PACKING) -Wl,--fatal-warnings -x c - -o $@.try && $@.try; } >/dev/null 2>&1 && \
    echo $(PACKING); rm -f $@.try)

MAIN := src/cli/main.c
SOURCES := $(filter-out $(MAIN),$(sort $(shell find src backends views -name '*.c')))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
LIBRARY := $(BUILD)/libhwtop.a
THEMES := $(sort $(wildcard themes/*.ini))

# In `make deps GOAL`, the goal and every compile wait for the packages.
DEPS := $(filter deps,$(MAKECMDGOALS))

ifneq ($(filter clean,$(MAKECMDGOALS)),)
.NOTPARALLEL:
else ifeq ($(MAKELEVEL),0)
JOBS ?= $(shell nproc)
MAKEFLAGS += -j$(JOBS)
endif

.PHONY: all deps run demo config clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/hwtop

deps:
	@packaging/deps.sh

ifneq ($(DEPS),)
$(filter-out deps clean,$(MAKECMDGOALS)): | deps
endif

run: $(BUILD)/hwtop
	@$(BUILD)/hwtop

demo: $(BUILD)/hwtop
	@$(BUILD)/hwtop --demo

# hwtop.ini is written from the settings' declarations; a test keeps the two equal.
config: $(BUILD)/hwtop
	$(BUILD)/hwtop config > hwtop.ini

clean:
	rm -rf $(BUILD)

$(BUILD)/hwtop: $(MAIN:%.c=$(BUILD)/%.o) $(LIBRARY)
	@echo "  LINK  $@"
	@$(LINK) $(TRIED_PACKING) -o $@ $^ $(LIBS)

$(LIBRARY): $(OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/%.o: %.c | $(DEPS)
	@echo "  CC    $<"
	@mkdir -p $(@D)
	@$(COMPILE) $(STRICT) -c -o $@ $<

$(BUILD)/src/tui/theme.o: $(BUILD)/generated/themes.inc

# Each theme becomes {"name", "its text"}, so the program needs no data files.
$(BUILD)/generated/themes.inc: $(THEMES)
	@mkdir -p $(@D)
	@for theme in $(THEMES); do \
	    echo "{\"$$(basename $$theme .ini)\","; \
	    sed -e '/^[#;]/d' -e 's/.*/"&\\n"/' $$theme; \
	    echo '},'; \
	done > $@

include test/rules.mk packaging/rules.mk
# Not those of the other builds below this one, which may be being written.
-include $(shell find $(addprefix $(BUILD)/,src backends views test) -name '*.d' 2>/dev/null)
