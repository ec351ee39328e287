PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PORT ?= 8470
COMMIT_0.1 := e6eab10fcbd9559ceffadfe57ee5aa8bdd17c1d5
COMMIT_0.2 := ccdbec6f2e13d7cb166eb47b5587c00a8a15792a
SEARCH_MODEL := sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
RELEASE ?= 0.2
FIXTURES ?= tests/released/recorded
IN_PARALLEL := $(BIN)/pytest -p xdist --numprocesses auto --maxprocesses 8 --dist worksteal -ra

.PHONY: install demo lint format snapshots schemas migration constraints released-fixtures bench bench-semantic clean
.PHONY: test $(addprefix test-,quick slow browser services thorough rest postgres agents clients corpus fuzz install semantic semver windows)

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt $(shell find sample_skills -type f)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "skillsync needs Python 3.11+: set PYTHON")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

demo: $(INSTALLED)
	@$(BIN)/python scripts/demo.py $(PORT)

test: $(INSTALLED)
	$(IN_PARALLEL) $(ARGS)

test-quick: $(INSTALLED)
	$(BIN)/pytest -q -m quick $(ARGS)

snapshots: $(INSTALLED)
	SKILLSYNC_REWRITE_SNAPSHOTS=1 $(BIN)/pytest -q tests/cli/commands/test_output.py tests/core/adapters/test_adapter_snapshots.py $(ARGS)

test-slow: $(INSTALLED)
	$(IN_PARALLEL) -m 'slow and not (browser or services or thorough or install)' $(ARGS)

test-browser test-rest: .tools/axe
test-services test-rest: .tools/servers .tools/forge .tools/oidc .tools/sarif
test-thorough test-rest: .tools/servers .tools/axe

test-browser test-services test-thorough: $(INSTALLED)
	$(IN_PARALLEL) -m '$(@:test-%=%) and not install' $(ARGS)

# One run of the four shares their servers, and keeps both cores busy to the end.
test-rest: $(INSTALLED)
	$(IN_PARALLEL) -m '(slow or browser or services or thorough) and not install' $(ARGS)

test-postgres: $(INSTALLED) .tools/servers
	$(IN_PARALLEL) --postgres -m 'not (browser or fuzz or semantic)' tests/registry $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(INSTALLED)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

test-agents: $(INSTALLED) .tools/agents .tools/more-agents .tools/cursor .tools/prettier
	$(BIN)/pytest -m agents -ra $(ARGS)

test-clients: $(INSTALLED) .tools/agents .tools/peer
	$(BIN)/python -m tests.support.offline_pytest -m clients -ra $(ARGS)

test-install: .tools/installers .tools/forge

test-corpus test-fuzz test-install: $(INSTALLED)
	$(BIN)/pytest -m $(@:test-%=%) -ra $(ARGS)

test-semantic: .tools/semantic/model
	.tools/semantic/bin/pytest -m semantic -ra tests/registry/search/test_real_model.py $(ARGS)

bench-semantic: .tools/semantic/model
	.tools/semantic/bin/python -m benchmarks meaning

test-semver: $(INSTALLED) .tools/semver
	$(BIN)/pytest -m semver -ra $(ARGS)

test-windows: $(INSTALLED)
	scripts/windows/install
	scripts/windows/python -m pytest -p xdist --numprocesses 2 --dist worksteal -ra -m windows $(ARGS)

# The released checkout comes first on Python's path, so only `tests.released` is taken from this one.
released-fixtures: .tools/released-$(RELEASE)/.installed
	cd $(<D) && PYTHONPATH="$(CURDIR)" PYTHONHASHSEED=0 \
		.venv/bin/python -m tests.released.recording $(RELEASE) "$(abspath $(FIXTURES))"

bench: $(INSTALLED) .tools/peer .tools/gh
	PATH="$(CURDIR)/.tools/peer/node/bin:$$PATH" $(BIN)/python -m benchmarks $(ARGS)

NPM_INSTALL := npm install --silent --ignore-scripts --no-audit --no-fund --prefix
NODE_ARCH = $(shell node -p process.arch)

# The identity provider for the tests needs an older Authlib than skillsync does.
.tools/oidc: tests/oidc-constraints.txt
	$(PYTHON) -m venv $@
	$@/bin/python -m pip install --quiet --constraint $< oidc-provider-mock || { rm -rf $@; exit 1; }
	@touch $@

# PyTorch is too large for .venv, which every test run needs.
.tools/semantic/.installed: pyproject.toml constraints.txt tests/semantic-constraints.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --constraint constraints.txt --constraint tests/semantic-constraints.txt \
		--editable '.[semantic,tantivy,mcp,postgres]' hypothesis pytest
	@touch $@

.tools/semantic/model: | .tools/semantic/.installed
	HF_HOME=$(@D)/downloads $(@D)/bin/python -c \
		'from sentence_transformers import SentenceTransformer as Model; Model("$(SEARCH_MODEL)").save("$@")' \
		|| { rm -rf $@; exit 1; }
	rm -rf $(@D)/downloads

.tools/installers:
	$(PYTHON) -m venv $@
	$@/bin/python -m pip install --quiet uv==0.13.15 pipx==1.21.8 || { rm -rf $@; exit 1; }

.tools/released-%/.installed:
	@git cat-file -e $(COMMIT_$*) || { echo "this clone lacks the released commit: git fetch --unshallow"; exit 1; }
	rm -rf $(@D) && mkdir -p $(@D)
	git archive $(COMMIT_$*) | tar -x -C $(@D) --exclude=tests/released
	$(PYTHON) -m venv $(@D)/.venv
	cd $(@D) && .venv/bin/python -m pip install --quiet --constraint constraints.txt '.[mcp,ai]' playwright pytest
	@touch $@

.tools/servers:
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge postgresql=18 seaweedfs=4.18

.tools/forge:
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge gitea=1.25.5 git-lfs=3.7.1

.tools/gh:
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge gh=2.102.0

.tools/axe:
	$(NPM_INSTALL) $@ axe-core@4.14.1

.tools/sarif:
	$(NPM_INSTALL) $@ @microsoft/jest-sarif@1.0.0-beta.0

.tools/prettier:
	$(NPM_INSTALL) $@ prettier@3.10.3

.tools/semver:
	$(NPM_INSTALL) $@ semver@7.8.6

.tools/agents:
	$(NPM_INSTALL) $@ @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 \
		@google/gemini-cli@0.72.0 opencode-ai@1.19.5 @github/copilot@1.0.102

# Qwen Code needs Node 22, which the peer's target supplies.
.tools/more-agents: | .tools/peer
	$(NPM_INSTALL) $@ @qwen-code/qwen-code@0.35.1 @augmentcode/auggie@0.36.0 \
		@kilocode/cli-linux-$(NODE_ARCH)@7.7.9 @ampcode/cli-linux-$(NODE_ARCH)@0.0.1790142911-g7618fb

# Cursor's loaders need Node 22.13 or newer, which the peer's target supplies.
.tools/cursor: | .tools/peer
	$(NPM_INSTALL) $@ @cursor/sdk@1.5.3

# The peer needs Node 22.20 or newer. Where the machine's is older, conda-forge supplies one.
.tools/peer:
	node -e 'const [a, b] = process.versions.node.split("."); process.exit(a * 100 + +b < 2220 ? 1 : 0)' \
		|| micromamba create --yes --quiet --prefix $(CURDIR)/$@/node --channel conda-forge 'nodejs=22'
	$(NPM_INSTALL) $@ skills@1.7.4

schemas: $(INSTALLED)
	$(BIN)/python -m skillsync_schemas.json_schemas schemas/json
	$(BIN)/python -m skillsync_core.adapters.table docs/agents.md
	$(BIN)/python -m skillsync_schemas.error_codes docs/errors.md
	$(BIN)/python -m skillsync.commands.reference docs/commands.md

migration: $(INSTALLED)
	$(BIN)/python -m skillsync_registry.storage.new_migration "$(MESSAGE)"
	$(BIN)/ruff format registry

constraints:
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt

clean:
	rm -rf .venv .tools .demo
