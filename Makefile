# A thin front for CMake and Ninja. Each target first installs what it needs (tools/setup).
#
#   MODE=debug       build in build-debug/, with assertions and verifiers
#   MODE=sanitize    build the unit tests and the fuzzers in build-sanitize/, with clang, ASan and UBSan
#   MODE=races       build the unit tests of shared data in build-races/, with clang and TSan
#   MODE=undefined   build the whole VM in build-undefined/, with UBSan
#   BROMO_JDK=DIR    the JDK 25 whose class library and launchers to use
#   BASE_LAYER=no    do not train the base layer of the warm-start cache; MODE=debug implies it
#   PREFIX=DIR       where `make install` puts Bromo; DESTDIR stages it
#   ARGS=...         arguments for the program that a target runs

MODE ?= release
BUILD_release := build
BUILD_debug := build-debug
BUILD_sanitize := build-sanitize
BUILD_races := build-races
BUILD_undefined := build-undefined
BUILD := $(or $(BUILD_$(MODE)),$(error MODE must be release, debug, sanitize, races or undefined, not '$(MODE)'))
NINJA := ninja -C $(BUILD) -j $(shell nproc)
BASE_LAYER ?= $(if $(filter debug undefined,$(MODE)),no,yes)
TARGETS := all $(if $(filter no,$(BASE_LAYER)),,base_layer)
# The VM owns its signals and its stacks, so ASan and TSan run on its parts, not on the whole.
ifeq ($(MODE),sanitize)
TARGETS := unit_tests fuzz_tests
endif
ifeq ($(MODE),races)
override ARGS := $(or $(ARGS),$(basename $(notdir $(wildcard tests/unit/shared_*.c))))
TARGETS := $(ARGS:%=unit_%)
endif
ifneq ($(filter sanitize races,$(MODE)),)
SETUP_MODE := test sanitize
COMPILER := -DCMAKE_C_COMPILER="$$(tools/setup clang)"
endif
PREFIX ?= /usr/local
# Only some shells expand the tilde in PREFIX=~/.local.
override PREFIX := $(if $(filter ~ ~/%,$(firstword $(PREFIX))),$(HOME)$(patsubst ~%,%,$(PREFIX)),$(PREFIX))
EXAMPLE ?= examples/Primes.java

export BROMO_JDK
.PHONY: all configure objects install uninstall package run test test-javac test-ecosystem unit fuzz bench plots lint format clean
.NOTPARALLEL:

all: configure
	@$(NINJA) $(TARGETS)

configure:
	@tools/setup build $(SETUP) $(SETUP_MODE)
	@jdk=$$(tools/setup jdk) && { \
	    { [ -f $(BUILD)/build.ninja ] && grep -qsxF "BROMO_JDK:PATH=$$jdk" $(BUILD)/CMakeCache.txt; } || \
	    cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DBROMO_JDK:PATH="$$jdk" -DBROMO_MODE=$(MODE) $(COMPILER); }

# Compiles every source without linking, and goes on past errors.
objects: configure
	@$(NINJA) -k 0 objects

# A staged copy has no JDK home yet; its `bromo` command makes one when it is first run.
install: configure
	@$(NINJA) all
	@cmake --install $(BUILD) --prefix "$$(realpath -ms "$(PREFIX)")" >/dev/null
	@[ -n "$(DESTDIR)" ] || "$(PREFIX)/lib/bromo/tools/prepare-home" "$(PREFIX)/lib/bromo/jdk" "$$(tools/setup jdk)"

uninstall:
	cd "$(DESTDIR)$(PREFIX)" && rm -rf bin/bromo lib/bromo share/doc/bromo share/man/man1/bromo.1

# A tarball and a Debian package, in build/packages.
package: SETUP := pack
package: configure
	@$(NINJA) package

run: all
	$(BUILD)/jdk/bin/java $(EXAMPLE) $(ARGS)

# `make test ARGS='NAME -m MODE'` runs one test in one mode; `tests/run --help` has the rest.
test: SETUP := test pack
test: configure
	@$(NINJA) $(TARGETS) unit_tests
	@$(MAKE) -s MODE=sanitize
	@$(MAKE) -s MODE=races ARGS=
	@tests/run --jdk $(BUILD)/jdk $(ARGS)

test-javac: SETUP := test
test-javac: all
	@tests/run --jdk $(BUILD)/jdk javac $(ARGS)

# Real software from Maven Central; `make test-ecosystem ARGS=Kafka` runs one item.
test-ecosystem: SETUP := test maven pack
test-ecosystem: all
	@tests/run --jdk $(BUILD)/jdk --jobs 1 --verbose $(or $(ARGS),ecosystem)

# Builds and runs the C unit tests; `make unit ARGS=NAME` takes tests/unit/NAME.c alone.
unit: SETUP := test
unit: configure
	@$(NINJA) $(or $(ARGS:%=unit_%),unit_tests)
	@ctest --test-dir $(BUILD) --output-on-failure $(if $(ARGS),-R '^($(subst $() ,|,$(ARGS)))$$')

# `make fuzz ARGS='NAME SECONDS'` runs tests/fuzz/NAME.c; libFuzzer's options may follow.
fuzz: SETUP := test
fuzz: configure
	@$(NINJA) all
	@$(MAKE) -s MODE=sanitize TARGETS=fuzz_$(or $(firstword $(ARGS)),tests)
	@tests/fuzz/run $(ARGS)

# `make bench ARGS='peak --runs 1'` measures one group; `bench/run --help` has the rest.
bench: SETUP := bench
bench: all
	@bench/run $(BUILD)/jdk $(ARGS)

# `make plots ARGS=results.json` redraws the plots of docs/performance.md.
plots:
	@tools/setup lint
	@tools/python-tool $(BUILD) python bench/plot.py docs/plots $(ARGS)

# `make lint ARGS=tidy` runs one check.
lint format: SETUP := lint
lint: configure
	@tools/lint $(BUILD) $(ARGS)

format: configure
	@tools/lint $(BUILD) fix

clean:
	rm -rf $(BUILD_release) $(BUILD_debug) $(BUILD_sanitize) $(BUILD_races) $(BUILD_undefined)
