# Needs only Python 3.11+ and make. uv is installed privately, and installs the rest from uv.lock.
PYTHON ?= python3
UV := .bootstrap/bin/uv
BIN := .venv/bin
WORKERS ?= 2

.PHONY: demo install lint test test-full gpu-check benchmark

demo: install
	$(BIN)/snakemake --cores all --quiet all
	@echo; cat results/report.txt
	@echo "Translation of examples/harvest.en.txt: results/demo/example/translation.txt"
	@echo "Report: $(CURDIR)/results/report.html"

install: $(UV)
	$(UV) sync --frozen --python $(PYTHON)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

test: lint
	$(BIN)/pytest --numprocesses=$(WORKERS) --dist=worksteal -m "not full"

test-full: test
	$(BIN)/pytest --numprocesses=$(WORKERS) --dist=loadfile --no-loadscope-reorder -m full

# A GPU machine may have no network, so a Python that already has torch and transformers will do.
gpu-check:
	@if [ ! -x $(BIN)/python ] && $(PYTHON) -c "import torch, transformers" 2> /dev/null; \
	then PYTHONPATH=src $(PYTHON) -m winnow_mt.gpu_check $(ARGS); \
	else $(MAKE) --silent install && $(BIN)/winnow gpu-check $(ARGS); fi

benchmark: install
	for name in scoring sampling selection cpu_preset evaluation quality shortcuts interfaces cleaning decoding finetuning; do $(BIN)/python benchmarks/$$name.py || exit; done

$(UV):
	$(PYTHON) -m venv .bootstrap
	.bootstrap/bin/pip install --quiet uv==0.14.0
