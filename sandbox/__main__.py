from pathlib import Path
from runpy import run_path

if __name__ == "__main__":
    # By its path, since an import could find a user's own leakreplay.py.
    run_path(str(Path(__file__).parents[1] / "leakreplay" / "launch.py"))["main"]("replay")
