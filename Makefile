# make          build build/tierbench and build/tierbench-worker; installs nothing
# make demo     install what is missing, then run the meltdown profile in the lab
# make demo-qualify  the same for two emulated CXL cards, one healthy and one sick
# make test     install what is missing, then run the tests; test-all adds the longest
# make check    the quick tests: no guest, no browser
# make lint     formatting, static analysis and the direction of includes
# make fuzz     libFuzzer on the parsers, five minutes each
# make bench    speed and memory, against peers; make bench-collectors is for hardware, as root
# make install  under PREFIX (/usr/local) and DESTDIR; also uninstall, deb and dist
# make format   reformat the C sources; make docs regenerates docs/reference.md

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
# Debian's own, which sees Debian's Python packages.
PYTHON ?= /usr/bin/python3
JOBS := -j$(shell nproc)

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat-security -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers \
	$(if $(WERROR)$(CI),-Werror)
WORKER_PACKAGES := hwloc numa jansson inih zlib liburing
PACKAGES := $(WORKER_PACKAGES) mount libnvme smartcols libcxl libtracefs libtraceevent
# Older ones lack something that we call.
LEAST_VERSIONS := 'jansson >= 2.14' 'libnvme >= 1.3' 'hwloc >= 2.8' 'libcxl >= 76' 'libtracefs >= 1.6'
# No fused multiply-add: the checksum must not depend on the instruction set.
LANGUAGE = -std=gnu11 -D_GNU_SOURCE -DTIERBENCH_VERSION='"$(VERSION)"' -iquote harness -iquote . \
	-ffp-contract=off -fno-math-errno \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --silence-errors --cflags $(PACKAGES)))

WORKER_MAIN := workloads/worker.c
CLI_SOURCES := $(sort $(shell find harness/cli -name '*.c'))
SOURCES := $(sort $(shell find harness workloads collectors reports -name '*.c'))
LIBRARY_SOURCES := $(filter-out $(WORKER_MAIN) $(CLI_SOURCES),$(SOURCES))
EMBEDDED := $(sort $(wildcard profiles/*.ini profiles/policies/*.ini harness/lab/*.sh harness/cli/scripts/*.sh \
	reports/formats/html/*.css reports/formats/html/*.js))

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
# Debian's shared libarchive brings 35 MiB of XML and Unicode libraries, which both programs would
# lock in memory. So where there is a static one, only the decompressors are taken from it.
STATIC_LIBARCHIVE := $(wildcard $(shell $(PKG_CONFIG) --silence-errors --variable=libdir libarchive)/libarchive.a)
LIBARCHIVE ?= $(if $(STATIC_LIBARCHIVE),$(STATIC_LIBARCHIVE) -lzstd -llzma -lbz2,-larchive)
libraries = $(LIBARCHIVE) $(shell $(PKG_CONFIG) --libs $(1)) -lm -pthread
say = @printf '  %-7s %s\n' $(1) $(2)
Q := $(if $(V),,@)

.PHONY: all clean demo demo-qualify libraries
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/tierbench $(BUILD)/tierbench-worker

$(BUILD)/tierbench: $(call objects,$(CLI_SOURCES)) $(BUILD)/libtierbench.a
	$(call say,LINK,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed -o $@ $^ $(call libraries,$(PACKAGES))

# Only the worker has OpenMP: its runtime does not survive a fork, and may narrow the affinity.
# If the supervisor ever came to use a function with OpenMP in it, its own link would fail.
$(BUILD)/tierbench-worker: $(call objects,$(WORKER_MAIN)) $(BUILD)/libtierbench.a
	$(call say,LINK,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -fopenmp -Wl,--as-needed -o $@ $^ $(call libraries,$(WORKER_PACKAGES))

$(BUILD)/libtierbench.a: $(call objects,$(LIBRARY_SOURCES)) $(BUILD)/obj/embedded_files.o
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/obj/workloads/%.o: EXTRA := -fopenmp
$(BUILD)/obj/workloads/embedding/kernels_%.o: EXTRA := -O3
# With no traps to keep, its choices between two values become vector code.
$(BUILD)/obj/workloads/streams/zipf.o: EXTRA := -O3 -fno-trapping-math

$(BUILD)/obj/%.o: %.c Makefile | libraries
	$(call say,CC,$<)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(EXTRA) -MMD -MP -c -o $@ $<

$(BUILD)/obj/embedded_files.o: $(EMBEDDED) profiles profiles/policies harness/base/embed.sh
	$(Q)mkdir -p $(@D)
	$(Q)harness/base/embed.sh $(EMBEDDED) >$(@:.o=.c)
	$(Q)$(CC) $(LANGUAGE) $(CFLAGS) -c -o $@ $(@:.o=.c)

libraries:
	@$(PKG_CONFIG) --exists --print-errors $(PACKAGES) libarchive $(LEAST_VERSIONS) || \
		{ echo "Libraries are missing or too old. On Debian 12, run: ci/install-packages build" >&2; exit 1; }

demo:
	@ci/install-packages build lab
	@$(MAKE) --no-print-directory $(JOBS) all
	$(BUILD)/tierbench run meltdown --lab

demo-qualify:
	@ci/install-packages build lab fio
	@$(MAKE) --no-print-directory $(JOBS) all
	@ci/demo-qualify $(BUILD)/tierbench

clean:
	rm -rf $(BUILD)

include ci/checks.mk ci/package/package.mk
-include $(patsubst %.o,%.d,$(call objects,$(SOURCES) $(UNIT_SOURCES)))
