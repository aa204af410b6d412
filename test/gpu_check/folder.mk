# A folder that needs only Python and NVIDIA's driver. The Makefile includes this.

GPU_CHECK := $(BUILD)/gpu-check
GPU_FLAGS ?= -device=cuda

# The conformance programs that compile; and tests of kernels, which must print what they do on the CPU.
GPU_PROGRAMS = $(shell grep -L '// compile error:' test/conformance/*/[!_]*.tl)
GPU_KERNEL_TESTS := $(addprefix test/backend/gpu/,contractions.tl folds.tl schedule.tl) test/gpu_check/Inputs/maths.tl
GPU_BENCHMARKS := $(filter-out bench/bench.tl,$(wildcard bench/*.tl))

# The other machine's processor is not known, but is surely of the last ten years.
gpu_executable = mkdir -p $(@D) && cp $< $@.tl && $(TFCC) $< -O -w $(GPU_FLAGS) $1 -o $@ \
    -mcpu=$(if $(filter x86_64,$(shell uname -m)),x86-64-v3,generic) && strip $@

$(GPU_CHECK)/programs/%: test/conformance/%.tl $(TFCC) $(RUNTIME)
	@$(call gpu_executable,-stats)
	@$(foreach part,$(wildcard $(<:.tl=.out) $(<:.tl=.files)),cp -r $(part) $(@D);)

vpath %.tl $(sort $(dir $(GPU_KERNEL_TESTS)))
$(GPU_CHECK)/programs/kernels/%: %.tl $(TFCC) $(RUNTIME)
	@$(call gpu_executable,-stats) && $(TFCC) $< -O >$@.out

$(GPU_CHECK)/bench/%: bench/%.tl bench/bench.tl $(TFCC) $(RUNTIME)
	@$(call gpu_executable)

.PHONY: gpu-check
gpu-check: $(GPU_PROGRAMS:test/conformance/%.tl=$(GPU_CHECK)/programs/%) $(GPU_BENCHMARKS:%.tl=$(GPU_CHECK)/%) \
           $(addprefix $(GPU_CHECK)/programs/kernels/,$(basename $(notdir $(GPU_KERNEL_TESTS))))
	@cp test/gpu_check/check test/_expected.py $(GPU_CHECK) && cp -r bench/compare bench/peers $(GPU_CHECK)/bench
	@du -sh $(GPU_CHECK)
