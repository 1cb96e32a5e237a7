"""`causalperf tune` beside Optuna and random search, on simulated systems with 5% noise."""

import importlib
import importlib.util
import json
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

NOISE = 0.05
BUDGETS = (20, 50)
# A true 95% is below this share of 128 intervals less than once in a hundred times.
LEAST_COVERAGE = 0.89

Config = dict[str, str]


@dataclass
class System:
    """`cost` is an awk expression of the options and of `shape`, which moves the optimum of 1."""

    options: dict[str, str]
    cost: str


Peers = dict[str, Callable[[System, int, int], Config]]

SYSTEMS = {
    "heap": System(
        {"heap": "64..4096:log", "threads": "1..32", "gc": "a,b,c"}
        | {f"idle{index}": "on,off" for index in range(6)},
        "1 + (log(heap / (150 * 1.7 ^ (shape % 5))) / log(2)) ^ 2 / 20"
        " + sqrt((threads - 3 - 5 * (shape % 4)) ^ 2) / 40"
        ' + (gc != substr("abc", 1 + shape % 3, 1)) / 5',
    ),
    # The best batch depends on the workers.
    "pipeline": System(
        {"workers": "1..64", "batch": "4..4096:log", "ratio": "0.0..1.0", "idle": "1..100"}
        | {"codec": "p,q,r,s", "pin": "0,1"},
        "1 + (log(workers / (4 + shape % 4 * 6))) ^ 2 / 5"
        " + (log(batch / workers / 8) / log(2)) ^ 2 / 40 + (ratio - 0.2 - shape % 5 * 0.15) ^ 2 / 2"
        ' + (pin != shape % 2) * 0.15 + (codec != substr("pqrs", 1 + shape % 4, 1)) * 0.06',
    ),
    # More cache always helps, and too small a pool is a cliff.
    "database": System(
        {"cache": "8..2048:log", "pool": "2..40", "sync": "full,normal,off", "page": "1,2,4,8,16"}
        | {"idle0": "on,off", "idle1": "a,b,c", "idle2": "1..500"},
        "(1 + (sqrt(2048 / cache) - 1) / 15 + (pool < (need = 6 + shape % 4 * 7)"
        " ? 0.4 : (pool - need) / 150))"
        ' * (sync == "full" ? 1.3 : sync == "normal" ? 1.1 : 1)'
        " * (1 + sqrt((log(page) / log(2) - shape % 5) ^ 2) / 20)",
    ),
    "flags": System(
        {f"f{index}": "0,1" for index in range(24)},
        "(1 + 0.3 * (f2 != 1)) * (1 + 0.15 * (f9 != shape % 2))"
        " * (1 + 0.1 * (f14 != 1)) * (1 + 0.05 * (f21 != int(shape / 2) % 2))",
    ),
}


def awk(config: Config, shape: int, program: str) -> list[str]:
    words = [f"{name}={value}" for name, value in (config | {"shape": str(shape)}).items()]
    return ["awk", *(part for word in words for part in ("-v", word)), f"BEGIN {{ {program} }}"]


def true_cost(system: System, config: Config, shape: int) -> float:
    return float(subprocess.check_output(awk(config, shape, f"print ({system.cost})")))


def by_tune(system: System, budget: int, seed: int) -> dict[str, Any]:
    """Each run takes the next line of a file for its noise."""
    with tempfile.TemporaryDirectory() as folder:
        generator = random.Random(f"{system.cost} {seed} {budget}")
        luck = [f"{generator.lognormvariate(0, NOISE)}\n" for _ in range(budget)]
        Path(folder, "luck").write_text("".join(luck), encoding="ascii")
        Path(folder, "used").touch()
        program = (
            'do getline luck <"luck"; while ((getline <"used") > 0); print "" >>"used"; '
            f'print "causalperf: metric y=" luck * ({system.cost})'
        )
        command = ["causalperf", "tune", "--no-trace", "--minimize=y", "--format=json"]
        command += [f"--budget={budget}", f"--seed={seed}"]
        for name, values in system.options.items():
            command += ["--range" if ".." in values else "--vary", f"{name}={values}"]
        command += ["--", *awk({name: f"{{{name}}}" for name in system.options}, seed, program)]
        done = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    result: dict[str, Any] = json.loads(done.stdout)
    return result


def suggest(trial: Any, name: str, values: str) -> str:
    if ".." not in values:
        return str(trial.suggest_categorical(name, values.split(",")))
    low, high = values.removesuffix(":log").split("..")
    if "." in low:
        return str(trial.suggest_float(name, float(low), float(high)))
    return str(trial.suggest_int(name, int(low), int(high), log=values.endswith(":log")))


def by_optuna(system: System, budget: int, seed: int) -> Config:
    optuna = importlib.import_module("optuna")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    generator = random.Random(seed)

    def objective(trial: Any) -> float:
        config = {name: suggest(trial, name, values) for name, values in system.options.items()}
        return true_cost(system, config, seed) * generator.lognormvariate(0, NOISE)

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, n_trials=budget)
    return {name: str(value) for name, value in study.best_params.items()}


def draw(generator: random.Random, values: str) -> str:
    if ".." not in values:
        return generator.choice(values.split(","))
    low, high = map(float, values.removesuffix(":log").split(".."))
    share = generator.random()
    number = low * (high / low) ** share if values.endswith(":log") else low + (high - low) * share
    return str(number if values.count(".") > 2 else round(number))


def by_chance(system: System, budget: int, seed: int) -> Config:
    generator = random.Random(seed)
    configs = [
        {name: draw(generator, values) for name, values in system.options.items()}
        for _ in range(budget)
    ]
    results = [true_cost(system, c, seed) * generator.lognormvariate(0, NOISE) for c in configs]
    return configs[results.index(min(results))]


def interval_holds(system: System, result: dict[str, Any], seed: int) -> bool:
    start = result["start"]["config"]
    ratio = true_cost(system, start | result["candidate"], seed) / true_cost(system, start, seed)
    measured = result["objectives"][0]
    return bool(measured["low_pct"] <= 100 * (ratio - 1) <= measured["high_pct"])


def show(title: str, regrets: dict[str, list[float]]) -> None:
    means = (f"{method} {statistics.mean(values):.1f}%" for method, values in regrets.items())
    print(f"{title}: {', '.join(means)}", flush=True)


def compare(peers: Peers, budget: int, seeds: range, holds: list[bool]) -> bool:
    """Whether `tune` ends nearest to the optimum, on average over the systems."""
    totals: dict[str, list[float]] = {method: [] for method in ("tune", *peers)}
    for name, system in SYSTEMS.items():
        for seed in seeds:
            result = by_tune(system, budget, seed)
            holds.append(interval_holds(system, result, seed))
            bests = {method: search(system, budget, seed) for method, search in peers.items()}
            for method, best in (bests | {"tune": result["best"]["config"]}).items():
                totals[method].append(100 * (true_cost(system, best, seed) - 1))
        show(f"  {name}", {method: values[-len(seeds):] for method, values in totals.items()})
    show(f"From the optimum after {budget} runs", totals)
    return all(sum(totals["tune"]) < sum(totals[peer]) for peer in peers)


def main(seed_count: int) -> int:
    peers: Peers = {"random search": by_chance}
    if importlib.util.find_spec("optuna"):
        peers["Optuna"] = by_optuna
    else:
        print("Optuna is not installed, so it is left out.")
    holds: list[bool] = []
    is_nearest = [compare(peers, budget, range(1, seed_count + 1), holds) for budget in BUDGETS]
    print(f"The interval holds the true gain in {sum(holds)} of {len(holds)}.")
    if all(is_nearest) and statistics.mean(holds) >= LEAST_COVERAGE:
        return 0
    print("MISSED: tune is not the nearest, or its intervals do not hold")
    return 1


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1])))
