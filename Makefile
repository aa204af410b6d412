# Builds tfcc. Sources are found by wildcard, so a new file needs no line here.
#
#   make            build/bin/tfcc, and the runtime library that its executables link
#   make run        train the Fashion-MNIST example
#   make test       the test suite; TESTS=test/frontend picks a part
#   make test-all   the same, with every program in every mode
#   make fuzz       libFuzzer on all that tfcc parses; also make test-sanitized, and make coverage
#   make test-gpt2  download GPT-2, and hold examples/gpt2.tl against PyTorch for its results and its speed
#   make gpu-check  a folder that checks and times CUDA on a machine with a GPU; see docs/devices.md
#   make bench      time tfcc against JAX and PyTorch; see bench/README.md
#   make install    into PREFIX, under DESTDIR; also make uninstall, and make deb
#   make lint       check formatting, and run the linters
#   make format     reformat the C and Python sources
#
# All but plain `make` and `make uninstall` first install the Debian packages that they lack, unless INSTALL_PACKAGES=no is given.

BUILD ?= build
OPT ?= -O2
LLVM_CONFIG ?= llvm-config-22
INSTALL_PACKAGES ?= yes
TESTS ?= test

MAKEFLAGS += --no-builtin-rules $(if $(filter 0,$(MAKELEVEL)),--jobs=$(shell nproc))
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all objects clean packages run test test-all test-gpt2 bench lint lint-format lint-scripts format

TFCC := $(BUILD)/bin/tfcc
RUNTIME := $(BUILD)/lib/libtfcc_rt.a

all: $(TFCC) $(RUNTIME)

# ---- Sources ----

find = $(sort $(foreach entry,$(wildcard $(addsuffix /*,$1)),$(call find,$(entry),$2) $(filter $2,$(entry))))

LAYERS := driver backend passes frontend ir support
GRAMMARS := $(call find,$(LAYERS),%.y)
SCANNERS := $(call find,$(LAYERS),%.l)
STD_MODULES := $(call find,std,%.tl)

GENERATED_HEADERS := $(GRAMMARS:%.y=$(BUILD)/gen/%.h) $(SCANNERS:%.l=$(BUILD)/gen/%.h)
GENERATED_SOURCES := $(GENERATED_HEADERS:.h=.c) $(BUILD)/gen/frontend/std_modules.c
COMPILER_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(call find,$(LAYERS),%.c)) \
                    $(GENERATED_SOURCES:$(BUILD)/gen/%.c=$(BUILD)/obj/%.o)
RUNTIME_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(call find,runtime,%.c))

# ---- Compiling ----

CPPFLAGS += -D_GNU_SOURCE -I. -I$(BUILD)/gen
LLVM_CPPFLAGS = -isystem $(shell $(LLVM_CONFIG) --includedir)
DIRECTX_CPPFLAGS ?= -isystem /usr/include/wsl/stubs
LANGUAGE := -std=gnu11 -Wall -Wextra -ffp-contract=off
COMPILE = $(CC) $(CPPFLAGS) $(LANGUAGE) $(OPT) -g -MMD -MP $(CFLAGS) -c $< -o $@

$(BUILD)/obj/runtime/devices/%.o: CPPFLAGS += $(DIRECTX_CPPFLAGS)
$(BUILD)/obj/driver/%.o $(BUILD)/obj/backend/%.o $(BUILD)/obj/test/%.o: CPPFLAGS += $(LLVM_CPPFLAGS)
# Compiled programs run this code, so it is optimised however the compiler is built.
$(RUNTIME_OBJECTS): override OPT := -O2 -fPIC -ffunction-sections -fdata-sections

objects: $(COMPILER_OBJECTS) $(RUNTIME_OBJECTS)

$(BUILD)/obj/%.o: %.c | $(GENERATED_HEADERS)
	@mkdir -p $(@D)
	$(COMPILE)

$(BUILD)/obj/%.o: $(BUILD)/gen/%.c | $(GENERATED_HEADERS)
	@mkdir -p $(@D)
	$(COMPILE)

$(BUILD)/gen/%.c $(BUILD)/gen/%.h: %.y
	@mkdir -p $(@D)
	bison -Wall -Werror --header=$(BUILD)/gen/$*.h -o $(BUILD)/gen/$*.c $<

$(BUILD)/gen/%.c $(BUILD)/gen/%.h: %.l
	@mkdir -p $(@D)
	flex --header-file=$(BUILD)/gen/$*.h -o $(BUILD)/gen/$*.c $<

# The folders are prerequisites so that removing a module counts as a change.
$(BUILD)/gen/frontend/std_modules.c: scripts/embed-std $(STD_MODULES) $(sort $(dir $(STD_MODULES)))
	@mkdir -p $(@D)
	scripts/embed-std $(STD_MODULES) >$@

-include $(COMPILER_OBJECTS:.o=.d) $(RUNTIME_OBJECTS:.o=.d)

# ---- Linking ----

RUNTIME_LIBS := -lpng -lz -ljansson -lcsv -lm -pthread
COMPILER_LIBS = $(shell $(LLVM_CONFIG) --ldflags --libs) -lffi -lmd $(RUNTIME_LIBS)

# Without its own debug information, so that a debugger steps over it.
$(RUNTIME): $(RUNTIME_OBJECTS)
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $^ && strip --strip-debug $@

# Code that the JIT compiles finds the runtime in tfcc itself.
$(TFCC): $(COMPILER_OBJECTS) $(RUNTIME_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ '-Wl,--export-dynamic-symbol=rt_*' $(COMPILER_LIBS)

clean:
	rm -rf $(BUILD)

include packaging/install.mk

# ---- Running and testing ----

RUN_TESTS = test/run $(TESTS) -Dbuild=$(BUILD) -Dllvm_config=$(LLVM_CONFIG)
EVERYTHING = -Dall -Dpython=$(abspath $(BUILD))/venv/test/bin/python

run: all
	$(TFCC) examples/fashion_mnist.tl -O

test: all
	@$(RUN_TESTS)

test-all: all $(BUILD)/venv/test
	@$(RUN_TESTS) $(EVERYTHING)

test-gpt2: all $(BUILD)/venv/gpt2
	TFCC=$(TFCC) PYTHONPATH=examples $(BUILD)/venv/gpt2/bin/python test/examples/Inputs/compare_gpt2.py

bench: all
	bench/compare --tfcc $(TFCC) $(if $(PEERS),--python '$(PEERS)/bin/python') \
	    $(if $(BLAS),--blas '$(BLAS)/lib/libopenblas.so.0') $(NAMES)

include test/instrumented.mk test/gpu_check/folder.mk

# ---- Linting ----

C_SOURCES := $(call find,$(LAYERS) runtime test bench examples,%.c)
C_FILES := $(C_SOURCES) $(call find,$(LAYERS) runtime test bench examples,%.h)
scripts_for = $(shell grep -rlsI --exclude='*.test' '^$(HASH)!.*$1$$' scripts test bench examples packaging .ci)
HASH := \#
PYTHON_FILES = $(sort $(call find,scripts test bench examples python,%.py) $(call scripts_for,python3))

lint: lint-format lint-scripts $(C_SOURCES:%.c=$(BUILD)/tidy/%.ok)

lint-format: | packages
	@clang-format-22 --dry-run -Werror $(C_FILES)

lint-scripts: $(BUILD)/venv/lint
	shellcheck $(call scripts_for,sh) packaging/completion.bash
	$</bin/ruff check --quiet --no-cache $(PYTHON_FILES)
	$</bin/ruff format --quiet --no-cache --diff $(PYTHON_FILES)
	for file in $(filter-out bench/peers/%,$(PYTHON_FILES)); do $</bin/mypy --cache-dir=$(BUILD)/mypy --no-error-summary $$file || exit; done

$(BUILD)/tidy/%.ok: %.c $(filter %.h,$(C_FILES)) ir/ops.def .clang-tidy | $(GENERATED_HEADERS)
	@echo clang-tidy $<
	@clang-tidy-22 --quiet $< -- $(CPPFLAGS) $(LLVM_CPPFLAGS) $(DIRECTX_CPPFLAGS) $(LANGUAGE) -fno-caret-diagnostics
	@mkdir -p $(@D) && touch $@

format: $(BUILD)/venv/lint
	@clang-format-22 -i $(C_FILES)
	$</bin/ruff format --quiet --no-cache $(PYTHON_FILES)

# ---- Packages ----

BUILD_PACKAGES := gcc libc6-dev bison flex zlib1g-dev libpng-dev libjansson-dev libcsv-dev libffi-dev libmd-dev \
                  directx-headers-dev $(if $(filter llvm-config-22,$(LLVM_CONFIG)),llvm-22-dev llvm-22-tools)
PACKAGES_run := $(BUILD_PACKAGES) dataset-fashion-mnist
PACKAGES_bench := $(BUILD_PACKAGES) python3
PACKAGES_gpu-check := $(BUILD_PACKAGES)
PACKAGES_install := $(BUILD_PACKAGES)
PACKAGES_deb := $(BUILD_PACKAGES) dpkg-dev
PACKAGES_test := $(PACKAGES_run) python3 openmpi-bin gdb g++ locales python3-scipy groff-base
PACKAGES_test-all := $(PACKAGES_test) python3-venv dpkg-dev git
PACKAGES_fuzz := $(BUILD_PACKAGES) python3 clang-22 libclang-rt-22-dev
PACKAGES_test-sanitized := $(PACKAGES_test) $(PACKAGES_fuzz)
PACKAGES_test-all-sanitized := $(PACKAGES_test-all) $(PACKAGES_fuzz)
PACKAGES_coverage := $(PACKAGES_test-sanitized)
PACKAGES_test-gpt2 := $(BUILD_PACKAGES) python3-venv
PACKAGES_format := clang-format-22 python3-venv
PACKAGES_lint := $(BUILD_PACKAGES) $(PACKAGES_format) clang-tidy-22 libclang-rt-22-dev shellcheck
PACKAGES := $(if $(filter yes,$(INSTALL_PACKAGES)),$(sort $(foreach goal,$(MAKECMDGOALS),$(PACKAGES_$(goal)))))

# Everything that is compiled waits for the generated headers, and so for this.
$(GENERATED_HEADERS) $(GENERATED_SOURCES): | packages

packages:
	@$(if $(PACKAGES),scripts/install-packages $(PACKAGES))

# Python tools that Debian 12 does not have.
$(BUILD)/venv/%: scripts/requirements-%.txt | packages
	rm -rf $@
	/usr/bin/python3 -m venv $@ && $@/bin/pip install --quiet -r $< || { rm -rf $@; exit 1; }
