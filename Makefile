PYTHON ?= python3
PORT ?= 8000
ROOM_PORT ?= 9000
FAULTS ?= 200
BIN := .venv/bin
NPM := PATH="$$($(BIN)/python -m tests.programs node):$$PATH" && cd tools/javascript && npm
FIRST_RELEASE := .venv/release-5248e53/installed
SECOND_RELEASE := .venv/release-cbb5449/installed
THIRD_RELEASE := .venv/release-465b3ca/installed
# Tests also wait for Postgres and for their servers, so there are more processes than a small machine has cores.
IN_PARALLEL := --numprocesses 4 --dist worksteal
# Between them, these use every dependency.
CROSS_SECTION := tests/frozen tests/test_docs.py tests/api/http/test_spec.py tests/api/cli/test_times.py \
	tests/api/hosts/test_bounds.py::test_a_connection_past_the_limit_waits_and_leaves_descriptors_for_the_database \
	tests/api/hosts/test_databases.py::test_plain_alembic_migrates_a_checkouts_database_and_says_where_it_is \
	tests/api/cli/test_exit_statuses.py tests/api/webhooks/test_webhook_sending.py tests/api/http/test_tracing.py
TEST_TOOLS := pytest pytest-xdist hypothesis playwright httpx-sse uvicorn
# Between them, these run every query.
ALL_THE_SQL := tests/frozen $(addprefix tests/api/,audit/test_auditing.py upkeep feed/test_feed_options.py \
	hosts/test_databases.py hosts/test_restores.py hosts/test_standby.py http/test_lookups.py log play projections \
	webhooks/test_webhooks.py feed/test_transfers.py statements reconciling/test_reconcile.py)

.PHONY: play room serve analytics test test-pages test-upgrade test-clients test-lakehouse test-pgbouncer test-newest-postgres test-newest-python test-oldest-dependencies test-newest-dependencies test-all soak simulation bench openapi bundles constraints browser javascript-tools

serve: .venv/installed
	@exec $(BIN)/polish-bank serve --port $(PORT)

play: .venv/installed
	@exec $(BIN)/polish-bank demo --play $(if $(GAME),--game $(GAME))

room: .venv/installed
	@exec $(BIN)/python examples/card_room.py $(ROOM_PORT)

analytics: .venv/installed-analytics

test: .venv/installed-dev javascript-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(NPM) run --silent check
	$(BIN)/pytest $(IN_PARALLEL) --ignore tests/soak

test-all: test test-pages test-upgrade test-clients test-pgbouncer soak simulation test-oldest-dependencies \
	test-newest-dependencies test-newest-python test-newest-postgres test-lakehouse

test-pages: .venv/installed-dev browser javascript-tools
	$(BIN)/pytest $(IN_PARALLEL) tests/pages

test-upgrade: .venv/installed-dev $(FIRST_RELEASE) $(SECOND_RELEASE) $(THIRD_RELEASE)
	$(BIN)/pytest $(IN_PARALLEL) tests/upgrade

test-clients: .venv/installed-clients browser
	$(BIN)/pytest tests/clients

test-lakehouse: .venv/installed-lakehouse
	$(BIN)/pytest tests/lakehouse

test-pgbouncer: .venv/installed-dev
	$(BIN)/pytest tests/pgbouncer

test-newest-postgres: .venv/installed-dev
	POLISH_BANK_POSTGRES_BIN="$$($(BIN)/python -m tests.programs postgresql)" $(BIN)/pytest $(IN_PARALLEL) $(ALL_THE_SQL)

test-newest-python: .venv/installed-dev
	"$$($(BIN)/python -m tests.programs python)/python" -m venv --clear .venv/newest
	.venv/newest/bin/python --version
	.venv/newest/bin/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	.venv/newest/bin/pytest $(IN_PARALLEL) tests/kernel tests/api/http/test_spec.py

test-oldest-dependencies test-newest-dependencies: test-%-dependencies: .venv/installed-dev
	$(BIN)/python -m venv --clear --without-pip .venv/$*-dependencies
	$(BIN)/python -m tests.versions $* > .venv/$*-dependencies/constraints.txt
	$(BIN)/python -m pip --python .venv/$*-dependencies/bin/python install --quiet \
		--constraint .venv/$*-dependencies/constraints.txt --editable ".[analytics,otel]" $(TEST_TOOLS)
	.venv/$*-dependencies/bin/pytest $(IN_PARALLEL) $(CROSS_SECTION)

soak: .venv/installed-dev
	$(BIN)/pytest tests/soak -k test_the_harness
	$(BIN)/python -m tests.soak $(FAULTS)

simulation: .venv/installed-dev
	$(BIN)/python -m tests.simulation 10000

bench: .venv/installed-dev $(THIRD_RELEASE)
	@status=0; for part in speed release webhooks fair_play crowds players ageing beacon witness books; do $(BIN)/python -m benchmarks.$$part || status=1; done; exit $$status

openapi: .venv/installed
	$(BIN)/python -m polish_bank_api.http.openapi > openapi/openapi.json

bundles: javascript-tools
	$(NPM) run --silent bundle

constraints: .venv/installed-clients .venv/installed-lakehouse
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt

javascript-tools: .venv/installed-dev
	$(NPM) install --silent --no-audit --no-fund

browser: .venv/installed-dev
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| $(BIN)/playwright install --only-shell chromium \
		|| { [ "$$(id -u)" = 0 ] && apt-get update && apt-get install -y chromium; } \
		|| { echo "The tests need Chromium on the PATH. On Debian: apt-get install chromium"; false; }

# Debian's Python may come without ensurepip; then the system's pip gives the environment its own.
.venv/ready:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Polish Bank needs Python 3.11 or newer: make PYTHON=...")'
	@$(PYTHON) -m venv .venv >/dev/null 2>&1 \
		|| { $(PYTHON) -m venv --without-pip .venv && $(PYTHON) -m pip --python $(BIN)/python install --quiet pip; }
	@touch $@

.venv/release-%/installed: .venv/ready
	@echo "Installing the release $* into $(@D) ..."
	@$(BIN)/python -m venv --clear --without-pip $(@D)
	@git archive --prefix=source/ $* | tar -x -C $(@D)
	@$(BIN)/python -m pip --python $(@D)/bin/python install --quiet --constraint $(@D)/source/constraints.txt \
		'$(@D)/source$(RELEASE_EXTRAS)'
	@touch $@

$(THIRD_RELEASE): RELEASE_EXTRAS := [analytics]
.venv/installed-analytics: EXTRAS := [analytics]
.venv/installed-dev: EXTRAS := [analytics,otel,dev]
.venv/installed-clients: EXTRAS := [analytics,otel,dev,clients]
.venv/installed-lakehouse: EXTRAS := [analytics,otel,dev,spark,lakehouse]
$(addprefix .venv/,installed installed-analytics installed-dev installed-clients installed-lakehouse): .venv/ready pyproject.toml constraints.txt
	@echo "Installing polish-bank$(EXTRAS) into .venv ..."
	@$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".$(EXTRAS)"
	@$(BIN)/python -m compileall -q kernel api migrations tests # as pip does for any other package; every command starts sooner
	@touch $@ .venv/installed
