"""The travelling salesman in a plane, and its models. `Observation` has its features by default.

Only this problem's features also exist in TensorFlow. Its two engines use that to decode
without returning to Python.
"""

from pointer_tsp.methods import autoregressive
from pointer_tsp.methods.multifragment.registration import register_problem
from pointer_tsp.methods.multifragment.settings import MultiFragmentConfig
from pointer_tsp.methods.registry import MODELS
from pointer_tsp.problems.points.problem import POINTS

register_problem(
    POINTS,
    "problems.points.state:PointsState",
    MultiFragmentConfig,
    model="multifragment",
    reconstruction="problems.points.reconstruction:PointsReconstruction",
    engines={
        "tensorflow": "problems.points.tensorflow_engine:PointsEngine",
        "numba": "problems.points.numba_engine:open_engine",
    },
    sizes=(16, 200),
    step_seconds=(3.5e-4, 0.0),
    distribution="varied",
    batch_size=48,  # with half as many, a second core gains almost nothing
    max_step=3300,
)
MODELS.update(autoregressive.models(POINTS))
