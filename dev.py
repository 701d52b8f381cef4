"""Work in this checkout with only Python and Rust installed.

    python3 dev.py itemsets ARGS...   run the command line
    python3 dev.py test [ARGS...]     run the Rust and Python tests; ARGS go to pytest
    python3 dev.py lint               run the formatters, linters and the type checker
    python3 dev.py bench NAME ARGS... run benches/NAME.py

Each first brings `.venv` up to date, and builds the package into it.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
ENVIRONMENT = os.environ | {
    "VIRTUAL_ENV": str(VENV),
    "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}",
}


def run(program: str, *arguments: str, setting_up: bool = False) -> None:
    """Run a program of `.venv`, or cargo, and leave with its status if it fails."""
    command = [program if program == "cargo" else str(PROGRAMS / program), *arguments]
    # Standard output is kept for what the user asked for.
    output = sys.stderr if setting_up else None
    if status := subprocess.call(command, cwd=ROOT, env=ENVIRONMENT, stdout=output):
        sys.exit(status)


def install(*groups: str) -> None:
    if not (PROGRAMS / "pyvenv.ready").exists():
        venv.create(VENV, with_pip=True)
        run("python", "-m", "pip", "install", "--quiet", "uv", setting_up=True)
        (PROGRAMS / "pyvenv.ready").touch()
    wanted = [f"--group={group}" for group in ("build", *groups)]
    run("uv", "pip", "install", "--quiet", "-r", "pyproject.toml", *wanted, setting_up=True)


def build(*groups: str, features: str = "") -> None:
    install(*groups)
    wanted = [f"--features={features}"] * bool(features)
    run("maturin", "develop", "--release", "--uv", "--locked", *wanted, setting_up=True)


def main(task: str = "", *arguments: str) -> None:
    if task == "itemsets":
        build()
        sys.exit(subprocess.call([str(PROGRAMS / "itemsets"), *arguments]))
    elif task == "test":
        build("test")
        run("cargo", "test", "--locked")
        run("pytest", *arguments)
    elif task == "lint":
        install("lint", "test")
        run("ruff", "format", "--check")
        run("ruff", "check")
        run("mypy")
        run("cargo", "fmt", "--all", "--check")
        clippy = ["clippy", "--locked", "--workspace", "--all-targets", "--all-features"]
        run("cargo", *clippy, "--", "-D", "warnings")
    elif task == "bench" and arguments:
        build("bench", features="probes")
        run("python", f"benches/{arguments[0]}.py", *arguments[1:])
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
