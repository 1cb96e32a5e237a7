#!/bin/bash
# How near `tune` comes to the optimum, beside random search and Optuna, and whether its gain holds.
# PYTHON names a Python that has Optuna, and SEEDS how many shapes of each system are tried.
set -euo pipefail

exec "${PYTHON:-python3}" "$(dirname "$0")/tune.py" "${SEEDS:-16}"
