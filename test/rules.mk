# Tests, linters and benchmarks. docs/testing.md says what lives where.

programs = $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard $(1))))
UNIT_TESTS := $(call programs,test/unit/test_*.c)
SUITE_TESTS := $(call programs,test/suites/test_*.c)
BENCHMARKS := $(call programs,test/bench/bench_*.c)
TOOLS := $(call programs,test/tools/*.c)
SHIMS := $(addsuffix .so,$(call programs,test/shims/*.c))
SUPPORT := $(BUILD)/test/libsupport.a

SHARED ?= $(abspath ../shared)
TEST_ENV = HWTOP_BUILD=$(abspath $(BUILD)) HWTOP_SHARED=$(SHARED) PYTHONDONTWRITEBYTECODE=1 \
           PYTHONPATH=$(abspath test/support)
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: test test-build test-programs suites suites-build sanitize sanitize-build
.PHONY: bench lint format tidy

test-programs: $(BUILD)/hwtop $(TOOLS) $(SHIMS)

# ONLY=word runs the test files whose names hold that word.
chosen = $(foreach path,$(1),$(if $(findstring $(or $(ONLY),_),$(notdir $(path))),$(path)))
run_tests = $(TEST_ENV) $(PYTHON) test/support/run.py $(call chosen,$(1))

test-build: test-programs $(call chosen,$(UNIT_TESTS))
suites-build: test-programs $(call chosen,$(SUITE_TESTS))

# These spend most of their time waiting for hwtop's next sample, so several share a CPU.
test: test-build
	@HWTOP_FILES_PER_CPU=3 $(call run_tests,$(UNIT_TESTS) $(sort $(wildcard test/e2e/test_*.py)))

suites: suites-build
	@$(call run_tests,$(SUITE_TESTS) $(sort $(wildcard test/suites/test_*.py)))

sanitize sanitize-build:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/sanitize CFLAGS='-O1 -g1 $(SANITIZERS)' \
	    HARDENING=-fPIE $(subst sanitize,test,$@)

bench: test-programs $(call chosen,$(BENCHMARKS))
	@for program in $(call chosen,$(BENCHMARKS)); do $(TEST_ENV) $$program || exit; done
	@for script in $(call chosen,$(sort $(wildcard test/bench/bench_*.py))); do \
	    $(TEST_ENV) $(PYTHON) $$script || exit; done

$(BUILD)/test/%.o: test/%.c | $(DEPS)
	@echo "  CC    $<"
	@mkdir -p $(@D)
	@$(COMPILE) -c -o $@ $<

$(SUPPORT): $(patsubst %.c,$(BUILD)/%.o,$(wildcard test/support/*.c))
	@rm -f $@
	@$(AR) rcs $@ $^

$(UNIT_TESTS) $(SUITE_TESTS) $(BENCHMARKS): %: %.o $(SUPPORT) $(LIBRARY)
	@$(LINK) -o $@ $^ -lcmocka $(LIBS)

# Tools and shims play the world outside hwtop, so they share none of its code or sanitizers.
$(TOOLS): $(BUILD)/%: %.c | $(DEPS)
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) -O1 -g -MMD -MP -o $@ $< -pthread -ldl -lm

$(SHIMS): $(BUILD)/%.so: %.c | $(DEPS)
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) -O1 -g -MMD -MP -fPIC -shared -o $@ $< -ldl -lm

# FILES='a.c b.c' narrows `format` and `tidy`.
FILES ?= $(shell find src backends views test plugin -name '*.[ch]')
TIDY_STAMPS = $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(FILES)))

format:
	@clang-format -i $(FILES)

tidy: $(TIDY_STAMPS)

$(BUILD)/tidy/test/jobs/%.ok: TIDY_FLAGS += -fopenmp \
    $(patsubst -I%,-isystem %,$(filter -I%,$(shell mpicc.mpich -compile_info 2>/dev/null)))

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(FILES)) | $(BUILD)/generated/themes.inc
	@test/tidy.sh $< $(LANGUAGE) $(TIDY_FLAGS)
	@mkdir -p $(@D) && touch $@

lint: tidy
	clang-format --dry-run --Werror $(FILES)
	$(PYTHON) -m flake8 test packaging
	shellcheck .ci/run $(shell find .ci packaging test -name '*.sh' -o -name '*.bash')

include $(wildcard test/*/rules.mk)
