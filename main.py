"""Train, evaluate, solve, generate or export. `python main.py --help` lists the flags."""

from pointer_tsp.main import main, run

__all__ = ["main"]

if __name__ == "__main__":
    run()
