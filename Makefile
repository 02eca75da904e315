# Each target sets up what it needs in .venv. requirements-dev.txt pins every version.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements-dev.txt
PINS := pyproject.toml requirements-dev.txt
AI_SDK := tests/conversations/targets/agents/ai_sdk

.PHONY: demo demo-voice demo-call lane mosquitto test test-newest lint docs bench pins

demo: .venv/.core
	$(BIN)/callsheet demo

demo-voice: .venv/.voice
	$(BIN)/callsheet demo --full -c tool_execution

demo-call: .venv/pipecat/.ready
	.venv/pipecat/bin/python examples/pipecat/run.py $(FLAGS)

lane: .venv/.dev mosquitto
	cd examples/stack && ../../$(BIN)/callsheet lane run fast

# The example's MQTT broker. Debian keeps it in /usr/sbin.
mosquitto:
	@PATH="$$PATH:/usr/sbin"; sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); \
	if command -v mosquitto >/dev/null; then :; \
	elif command -v brew >/dev/null; then brew install mosquitto; \
	else $$sudo apt-get update -qq && $$sudo apt-get install -y -qq --no-install-recommends mosquitto; fi

# Many tests start a process, which is slow if it has to compile the source each time.
test: .venv/.dev .venv/old-pytest/.ready $(AI_SDK)/node_modules/.ready
	env -u PYTHONDONTWRITEBYTECODE $(BIN)/pytest --numprocesses auto --dist worksteal $(PYTEST_FLAGS)

# The core, with no extra, on conda-forge's newest Python. The slowest folders are left to `make test`.
test-newest: .venv/newest/.ready
	env -u PYTHONDONTWRITEBYTECODE .venv/newest/bin/python -m pytest -p tests.core_only \
		$(addprefix tests/,atoms cli conversations fakes plugins pytest_plugin runs services/github support) \
		--ignore tests/conversations/audit --numprocesses auto --dist worksteal $(PYTEST_FLAGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Refreshes the reference pages' tables from the code.
docs: .venv/.dev
	$(BIN)/python -m docs.generate

bench: .venv/.core
	$(BIN)/python -m benchmarks.speed

pins: .venv/.dev
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --no-header --no-annotate --quiet --output-file requirements-dev.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: $(PINS) | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.voice: $(PINS) | $(BIN)/python
	$(INSTALL) --editable ".[piper]"
	touch $@

.venv/.dev: $(PINS) | $(BIN)/python
	$(INSTALL) --editable ".[dev]"
	touch $@ .venv/.core .venv/.voice

.venv/newest/.ready: $(PINS)
	test -x $(@D)/bin/python || micromamba create -q -y -p "$(CURDIR)/$(@D)" -c conda-forge python pip
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --constraint requirements-dev.txt \
		--editable . hypothesis pytest pytest-asyncio pytest-timeout pytest-xdist syrupy
	touch $@

# The plugin is tested under these too, since every pytest in an environment loads it.
.venv/old-pytest/.ready: | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-warn-conflicts \
		--upgrade --target $(@D)/6 pytest==6.2.5 pluggy==0.13.1
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-warn-conflicts \
		--upgrade --target $(@D)/7 pytest==7.0.1 pluggy==1.0.0
	touch $@

# The example target for the Vercel AI SDK is tested against a server made with that package.
$(AI_SDK)/node_modules/.ready: $(AI_SDK)/package.json
	cd $(AI_SDK) && npm install --no-audit --no-fund --loglevel=error
	touch $@

# Pipecat has pins of its own, so it gets an environment of its own.
.venv/pipecat/.ready: pyproject.toml examples/pipecat/requirements.txt
	test -x .venv/pipecat/bin/python || $(PYTHON) -m venv .venv/pipecat
	.venv/pipecat/bin/python -m pip install --quiet --disable-pip-version-check --no-compile \
		--requirement examples/pipecat/requirements.txt --editable ".[piper,calls]"
	touch $@

# So has LiteLLM, whose server the tests of the responses and anthropic targets run against.
.venv/litellm/.ready: tests/conversations/targets/litellm/requirements.txt
	test -x .venv/litellm/bin/python || $(PYTHON) -m venv .venv/litellm
	.venv/litellm/bin/python -m pip install --quiet --disable-pip-version-check --no-compile --requirement $<
	touch $@
