# Tests, lint and benchmarks. Included by the top Makefile.

UNIT_SOURCES := $(wildcard ci/unit/*.c ci/fuzz/*.c ci/bench/*.c ci/package/*.c)
UNIT_PROGRAMS := $(patsubst ci/unit/%.c,$(BUILD)/unit/%,$(wildcard ci/unit/test_*.c ci/unit/print_*.c))
C_FILES := $(SOURCES) $(UNIT_SOURCES) $(shell find harness workloads collectors reports ci -name '*.h')
SCRIPTS := .ci/run ci/install-packages ci/check-includes ci/make-reference ci/demo-qualify $(wildcard ci/tests/*.sh) $(wildcard harness/*/*.sh) \
	ci/common.sh ci/nightly ci/bisect ci/fleet $(wildcard ci/package/make-* ci/package/*.bash)
SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
# An empty array is NULL here, and clang alone objects to its end being NULL + 0.
FUZZ_CFLAGS := $(SANITIZE) -fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow
# Steps that clang's analyzer may take in each function. Its own 225000 takes four times as long.
ANALYZER_BUDGET ?= -Xclang -analyzer-config -Xclang max-nodes=15000
FUZZ_SECONDS ?= 300
FUZZ_TARGETS ?= profile kernel record log
ACTIONLINT = $(BUILD)/tools/bin/actionlint
PROMTOOL = $(BUILD)/tools/usr/bin/promtool
PYTEST = TIERBENCH_BUILD=$(BUILD) $(PYTHON) -B -m pytest -q -rs -p no:cacheprovider --dist loadgroup ci/tests
SUBMAKE = $(MAKE) --no-print-directory $(JOBS)

.PHONY: test test-all check test-programs unit-programs lint tidy format docs bench bench-collectors fuzz

$(BUILD)/unit/%: $(BUILD)/obj/ci/unit/%.o $(BUILD)/obj/ci/unit/support.o $(BUILD)/libtierbench.a
	$(call say,LINK,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -fopenmp -o $@ $(filter %.o,$^) $(filter %.a,$^) $(call libraries,$(PACKAGES) cmocka)

$(BUILD)/unit/test_properties: $(BUILD)/obj/ci/fuzz/targets.o

$(BUILD)/unit/%.so: ci/unit/%.c
	$(call say,LINK,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(LANGUAGE) $(WARNINGS) -shared -fPIC -o $@ $<

unit-programs: $(UNIT_PROGRAMS) $(BUILD)/unit/kill_at.so $(BUILD)/unit/card_mailbox_script.so

test-programs:
	@$(SUBMAKE) all unit-programs
	@$(SUBMAKE) BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZE)' all unit-programs

check: test-programs
	@$(PYTEST) -m 'not slow' -n 3

# Debian 12 has none. Without it, one test is skipped.
$(ACTIONLINT):
	@command -v actionlint >/dev/null || ! command -v micromamba >/dev/null || \
		{ echo "Installing actionlint from conda-forge in $(BUILD)/tools" >&2; \
		  timeout 2m micromamba create -qy -p $(abspath $(BUILD))/tools -c conda-forge actionlint >/dev/null || true; }

# Unpacked and not installed, as its package would start a server. Without it, one test is skipped.
$(PROMTOOL):
	@command -v promtool >/dev/null || ! command -v apt-get >/dev/null || \
		{ echo "Unpacking promtool from Debian's prometheus in $(BUILD)/tools" >&2; mkdir -p $(BUILD)/tools; \
		  cd $(BUILD)/tools && apt-get -qq download prometheus 2>/dev/null && \
		  dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x ./usr/bin/promtool; rm -f prometheus_*.deb; }

# Most tests spend much of their time waiting, so three at once keep two cores busy.
test test-all:
	@ci/install-packages build lab test
	@$(MAKE) --no-print-directory test-programs $(ACTIONLINT) $(PROMTOOL)
	@$(PYTEST) -n 3 $(if $(filter test,$@),-m 'not long')

$(BUILD)/fuzzers/%: $(call objects,$(wildcard ci/fuzz/*.c)) $(BUILD)/libtierbench.a
	$(call say,LINK,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(call libraries,$(PACKAGES))

# What it learns stays in corpus/, for the next time. An input that fails is saved beside that.
fuzz-%: $(BUILD)/fuzzers/%
	@mkdir -p $(BUILD)/corpus/$*
	@$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -dict=ci/fuzz/words -artifact_prefix=$(BUILD)/$*- \
		$(BUILD)/corpus/$* ci/fuzz/seeds/$* $(if $(filter profile,$*),profiles) >$(BUILD)/$*.log 2>&1 || \
		{ tail -n 40 $(BUILD)/$*.log; exit 1; }
	@echo "$*: $$(tail -n 1 $(BUILD)/$*.log)"

fuzz:
	@ci/install-packages build fuzz
	@$(SUBMAKE) -k BUILD=$(BUILD)/fuzz CC=clang WARNINGS= CFLAGS='$(FUZZ_CFLAGS)' \
		$(addprefix fuzz-,$(FUZZ_TARGETS))

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES))
	$(Q)clang-tidy --quiet $< -- $(LANGUAGE) -fopenmp $(ANALYZER_BUDGET) 2>/dev/null
	$(Q)mkdir -p $(@D) && touch $@

tidy: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(SOURCES) $(UNIT_SOURCES))

lint:
	@ci/install-packages build lint
	@echo clang-format && clang-format --dry-run --Werror $(C_FILES)
	@echo includes && ci/check-includes
	@echo shellcheck && shellcheck $(SCRIPTS)
	@echo mypy && mypy --strict --ignore-missing-imports --cache-dir $(BUILD)/mypy ci/bench workloads/command
	@echo clang-tidy && $(SUBMAKE) -k tidy

format:
	@clang-format -i $(C_FILES)

docs: all
	ci/make-reference $(BUILD)/tierbench >docs/reference.md

# The peers get the best that this CPU has.
$(BUILD)/bench/%: ci/bench/%.c
	$(call say,CC,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) -D_GNU_SOURCE -O3 -march=native -fopenmp -o $@ $< $(if $(filter rocks,$*),-lrocksdb)

bench:
	@ci/install-packages build lab bench
	@$(SUBMAKE) all $(patsubst ci/%.c,$(BUILD)/%,$(wildcard ci/bench/*.c))
	@$(PYTHON) -B ci/bench/bench.py $(BUILD)/tierbench $(addprefix --only=,$(ONLY))

bench-collectors:
	@ci/install-packages build bench
	@$(SUBMAKE) all
	@$(PYTHON) -B ci/bench/bench.py $(BUILD)/tierbench --all-collectors
