"""Stand-ins for packages that are not installed, or that must not run.

A package that only plots or logs may be used freely. Any other may be imported and handed around while
the environment is built, but nothing is ever computed from it: that stops the run and names it.
"""

import dis
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any, ClassVar, NoReturn

from rewardlint.envs.layers import acts_as_env
from rewardlint.envs.tracebacks import is_users
from rewardlint.evidence.errors import RewardlintError

TRACKERS = (
    "aim", "clearml", "codecarbon", "comet_ml", "dagshub", "dvclive", "mlflow", "neptune", "swanlab",
    "tensorboardX", "tensorboard_logger", "torch.utils.tensorboard", "trackio", "visdom", "wandb", "weave",
)  # fmt: skip
# They would open a window.
WINDOWS = ("tkinter", "PIL.ImageTk")
REPLACED = TRACKERS + WINDOWS
ONLY_SHOW = (
    "IPython", "colorama", "imageio", "matplotlib", "mediapy", "moviepy", "mpl_finance", "mpl_toolkits",
    "mplfinance", "prettytable", "pyglet", "pylab", "pyvirtualdisplay", "seaborn", "tabulate", "termcolor",
    "gym.envs.classic_control.rendering", "cv2.destroyAllWindows", "cv2.imshow", "cv2.waitKey",
)  # fmt: skip
# The parts of those that an environment may depend on: geometry, and reading pictures.
_COMPUTES = re.compile(r"imread|\.(path|math|transforms|tri)\b|contains|intersects|buffer|tostring|get_data")
# A script may build its learner from these. Only an environment that calls them needs them.
LEARNERS = ("baselines", "keras", "ray", "rl", "stable_baselines", "tensorflow", "tflearn", "tensorlayer")
# Where the name to install is not the name to import.
DISTRIBUTIONS = {
    "Box2D": "box2d", "PIL": "pillow", "cv2": "opencv-python", "hydra": "hydra-core",
    "skimage": "scikit-image", "sklearn": "scikit-learn", "yaml": "pyyaml",
}  # fmt: skip


class PackageNeeded(RewardlintError):
    """The environment really uses a package that is not installed."""


def installing(name: str) -> str:
    package = name.partition(".")[0]
    return f"pip install {DISTRIBUTIONS.get(package, package.replace('_', '-'))}"


def within(name: str, packages: Any) -> str | None:
    return next((each for each in packages if f"{name}.".startswith(f"{each}.")), None)


class StandIn:
    """Any attribute, item, call or sum of it is another one."""

    # While the environment is being built, as opposed to played.
    building: ClassVar[bool] = False
    __array_ufunc__ = None

    def __init__(self, name: str) -> None:
        self._name = name
        self._harmless = bool(
            within(name, REPLACED) or (within(name, ONLY_SHOW) and not _COMPUTES.search(name))
        )

    def _refuse(self) -> NoReturn:
        package = within(self._name, FINDER.names) or self._name
        raise PackageNeeded(
            f"The code uses {package}, which was not found. If it is a package: {installing(package)}"
        )

    def _used(self, *arguments: Any) -> "StandIn":
        return self if self._harmless or StandIn.building else self._refuse()

    def _value(self, value: Any) -> Any:
        is_learner = StandIn.building and within(self._name, LEARNERS)
        return value if self._harmless or is_learner else self._refuse()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in ("_name", "_harmless"):
            raise AttributeError(name)
        return StandIn(f"{self._name}.{name}")

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        self._used()
        if self._harmless:
            is_decorator = len(arguments) == 1 and isinstance(arguments[0], FunctionType)
            return arguments[0] if is_decorator else self
        return absent_call(self, self._name, arguments, options)

    def __mro_entries__(self, bases: Any) -> tuple[type, ...]:
        def member(instance: Any, name: str) -> Any:
            # To our own questions, such as whether it has `action_masks`, the answer is no.
            if not is_users(sys._getframe(1).f_code.co_filename):
                raise AttributeError(name)
            return getattr(self, name)

        members = {"__init__": _ignore, "__getattr__": member, "__call__": self, "__init_subclass__": _ignore}
        return (type(self._name.rpartition(".")[2], (), members),)

    def __iter__(self) -> Iterator[Any]:
        # `figure, axes = subplots()` wants as many values as it has names.
        caller = sys._getframe(1)
        operation, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        return iter([self._used()] * count if dis.opname[operation] == "UNPACK_SEQUENCE" else self._value([]))

    def __bool__(self) -> bool:
        return bool(self._value(False))

    def __index__(self) -> int:
        return int(self._value(0))

    def __array__(self, *arguments: Any, **options: Any) -> Any:
        self._refuse()

    def __eq__(self, other: object) -> bool:
        return self._used() is other

    def __hash__(self) -> int:
        return hash(self._name)

    def __exit__(self, *error: Any) -> None:
        pass

    def __format__(self, spec: str) -> str:
        return str(self)

    def __repr__(self) -> str:
        return self._name

    __fspath__ = __repr__
    __len__ = __index__
    __enter__ = __getitem__ = __setitem__ = __neg__ = __lt__ = __le__ = __gt__ = __ge__ = _used
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _used
    __pow__ = __and__ = __or__ = __ror__ = _used


def _ignore(*arguments: Any, **options: Any) -> None:
    pass


def absent_call(stand_in: StandIn, name: str, arguments: Any, options: Any) -> Any:
    """An absent training library's helpers hand the environment on. `Watch` looks for this call."""
    first = next(iter((*arguments, *options.values())), None)
    if name.endswith("VecEnv") and isinstance(first, list):
        return first[0]()
    if name.endswith("make_vec_env"):
        from rewardlint.envs.hosting.old_gym import make_id

        keywords = options.get("env_kwargs") or {}
        env = make_id(first, **keywords) if isinstance(first, str) else first(**keywords)  # type: ignore[misc]
        return options["wrapper_class"](env) if options.get("wrapper_class") else env
    return first if acts_as_env(first) else stand_in


class _Module(ModuleType):
    __all__: ClassVar[list[str]] = []

    def __getattr__(self, name: str) -> Any:
        return "0" if name == "__version__" else getattr(StandIn(self.__name__), name)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return StandIn(self.__name__)(*arguments, **options)


class _Settings(dict[str, Any]):
    """`wandb.config`, from which scripts read their own settings back."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def update(self, values: Any = None, **options: Any) -> None:  # type: ignore[override]
        super().update(values if hasattr(values, "keys") else getattr(values, "__dict__", {}))

    def as_dict(self) -> dict[str, Any]:
        return dict(self)


def _keep_config(module: Any) -> None:
    def init(*arguments: Any, config: Any = None, **options: Any) -> Any:
        module.config.update(config)
        run = module.run = StandIn("wandb.run")
        vars(run).update(config=module.config, id="lint", name="lint", dir=".")
        return run

    module.config, module.init = _Settings(), init
    module.agent = lambda sweep, function, *arguments, **options: function()


class _Finder:
    def __init__(self) -> None:
        # In the order in which they were missed.
        self.absent: list[str] = []
        self.silenced: tuple[str, ...] = ()
        # By module: what gives its stand-in the few parts that must work.
        self.furnishings: dict[str, Callable[[Any], None]] = {"wandb": _keep_config}

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.absent, *self.silenced)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if within(name, self.names) else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if furnish := self.furnishings.get(module.__name__):
            furnish(module)


FINDER = _Finder()


def explains(error: BaseException) -> bool:
    """Whether a stand-in may be the cause, as with a name that `from package import *` would have given."""
    return bool(FINDER.absent) and (type(error) is NameError or StandIn.__name__ in str(error))


def stand_in_for(name: str) -> bool:
    """False if it has one already."""
    if within(name, FINDER.names):
        return False
    FINDER.absent.append(name)
    return True


@contextmanager
def building() -> Iterator[None]:
    """Within it, importing an experiment tracker or tkinter gives a stand-in, installed or not."""
    if StandIn.building:
        yield
        return
    if FINDER not in sys.meta_path:
        sys.meta_path.insert(0, FINDER)
    names = [name for name in sys.modules if name.startswith(REPLACED) and within(name, REPLACED)]
    real = {name: sys.modules.pop(name) for name in names if not isinstance(sys.modules[name], _Module)}
    StandIn.building, FINDER.silenced = True, REPLACED
    try:
        yield
    finally:
        StandIn.building, FINDER.silenced = False, ()
        sys.modules.update(real)
