"""What a worker is started with."""

from pathlib import Path

# The folder that holds this package. The user's folder may hold another copy, as a clone does.
HOME = str(Path(__file__).parents[2])

# Workers fill the cores already, and one thread keeps sums in the same order everywhere.
SINGLE_THREADED = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
# Sets of strings are to be in the same order in every worker, and in a replay.
FIXED_HASHES = {"PYTHONHASHSEED": "0"}
# No window and no sound.
QUIET = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "MPLBACKEND": "Agg"}
