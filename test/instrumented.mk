# Sanitizers, coverage and fuzzing, each on a tfcc that clang has instrumented. The Makefile includes this.

CLANG ?= clang-22
SAMPLE ?= 1
TARGETS ?=
SECONDS ?= 60
CORPUS ?= $(BUILD)/corpus

.PHONY: test-sanitized test-all-sanitized coverage fuzz sanitized-build coverage-build

# Makes the goals $3 in $(BUILD)/$1, with the flags $2. What that tfcc links still gets the plain runtime, so needs no
# flags of its own. Bison's parsers set a variable that they never read.
instrument = @mkdir -p $(BUILD)/$1 && ln -sfn ../lib $(BUILD)/$1/lib && \
    $(MAKE) --no-print-directory BUILD=$(BUILD)/$1 CC=$(CLANG) LDFLAGS='$2' \
        CFLAGS='$2 -gline-tables-only -Wno-unused-but-set-variable' $(addprefix $(BUILD)/$1/bin/,$3)

run_variant = $(RUN_TESTS) -Dvariant=$1 --num-shards=$(SAMPLE) --run-shard=1

# ---- Sanitizers ----

# The check of a function's type reads the bytes before it, which code that the JIT has loaded may not have.
SANITIZERS := -O1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=function -fno-sanitize-recover=all
REPORTS := $(abspath $(BUILD))/sanitized/reports

ifneq ($(findstring -fsanitize=address,$(LDFLAGS)),)
$(addprefix $(BUILD)/bin/,tfcc fuzz-compiler fuzz-data): $(BUILD)/obj/test/fuzz/deep_jump.o
COMPILER_LIBS += -Wl,--wrap=longjmp
endif

sanitized-build: | packages
	+$(call instrument,sanitized,$(SANITIZERS),tfcc fuzz-compiler fuzz-data)

# Reports go to files, since a test may expect tfcc to fail. The tests count leaks themselves, by -stats.
test-sanitized: export ASAN_OPTIONS = log_path=$(REPORTS)/report:detect_leaks=0:use_sigaltstack=0:allocator_may_return_null=1
test-sanitized: export UBSAN_OPTIONS = log_path=$(REPORTS)/report:print_stacktrace=1
test-sanitized: all sanitized-build
	@rm -rf $(REPORTS) && mkdir $(REPORTS)
	@$(call run_variant,sanitized); status=$$?; \
	    for report in $$(grep -rlE 'ERROR|runtime error' $(REPORTS)); do cat $$report; status=1; done; exit $$status

test-all-sanitized: $(BUILD)/venv/test
	@$(MAKE) --no-print-directory test-sanitized TESTS='$(TESTS) $(EVERYTHING)'

# ---- Fuzzing ----

FUZZED_OBJECTS := $(filter-out %/driver/main.o %/driver/fault.o,$(COMPILER_OBJECTS))

$(BUILD)/bin/fuzz-compiler: $(FUZZED_OBJECTS) $(BUILD)/obj/test/fuzz/mutator.o
$(BUILD)/bin/fuzz-compiler: COMPILER_LIBS += -Wl,--wrap=parse_source
$(BUILD)/bin/fuzz-%: $(BUILD)/obj/test/fuzz/%.o $(RUNTIME_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(COMPILER_LIBS)

-include $(wildcard $(BUILD)/obj/test/fuzz/*.d)

fuzz: sanitized-build
	test/fuzz/run --programs $(BUILD)/sanitized/bin --corpus $(CORPUS) --seconds $(SECONDS) $(TARGETS)

# ---- Coverage ----

PROFILES := $(abspath $(BUILD))/coverage/profiles
COUNTERS := -fprofile-instr-generate=$(PROFILES)/%2m.profraw -fcoverage-mapping
LLVM_TOOLS = $(shell $(LLVM_CONFIG) --bindir)
COVERED = $(BUILD)/coverage/bin/tfcc --instr-profile=$(PROFILES)/all --ignore-filename-regex=/gen/

coverage-build: | packages
	+$(call instrument,coverage,-O0 $(COUNTERS),tfcc)

coverage: all coverage-build
	@rm -rf $(PROFILES)
	-@$(call run_variant,coverage)
	@$(LLVM_TOOLS)/llvm-profdata merge --failure-mode=all -o $(PROFILES)/all $(PROFILES)/*.profraw
	@$(LLVM_TOOLS)/llvm-cov show $(COVERED) >$(BUILD)/coverage/lines.txt
	@$(LLVM_TOOLS)/llvm-cov report $(COVERED) --show-region-summary=false --show-branch-summary=false
