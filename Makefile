# Builds tfcc. Sources are found by wildcard, so a new file needs no line here.
#
#   make            build/bin/tfcc, and the runtime library that its executables link
#   make objects    compile without linking

BUILD ?= build
OPT ?= -O2
LLVM_CONFIG ?= llvm-config-22

MAKEFLAGS += --no-builtin-rules --jobs=$(shell nproc)
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all objects clean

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
LANGUAGE := -std=gnu11 -Wall -Wextra -ffp-contract=off
COMPILE = $(CC) $(CPPFLAGS) $(LANGUAGE) $(OPT) -g -MMD -MP $(CFLAGS) -c $< -o $@

$(BUILD)/obj/driver/%.o $(BUILD)/obj/backend/%.o: CPPFLAGS += $(LLVM_CPPFLAGS)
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
LLVM_LIBS = $(shell $(LLVM_CONFIG) --ldflags --libs)

$(RUNTIME): $(RUNTIME_OBJECTS)
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $^

# Until every stage is written, a call of a missing one fails only when it is reached.
LDFLAGS += -Wl,--warn-unresolved-symbols -Wl,-z,lazy -Wl,-E
$(BUILD)/obj/driver/%.o: CFLAGS += -fPIC

# Code that the JIT compiles finds the runtime in tfcc itself.
$(TFCC): $(COMPILER_OBJECTS) $(RUNTIME_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ '-Wl,--export-dynamic-symbol=rt_*' $(LLVM_LIBS) -lffi $(RUNTIME_LIBS)

clean:
	rm -rf $(BUILD)
