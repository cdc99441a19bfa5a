"""A hash of parameters that follows the user's own code, where pickle would hash only its name."""

import sys
import sysconfig
from functools import partial
from pickle import PicklingError
from types import CodeType, FunctionType, ModuleType

from joblib.hashing import NumpyHasher
from torch import Tensor

_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_CLASS_MACHINERY = {
    "__dict__",
    "__weakref__",
    "_abc_impl",
    "__doc__",
    "__slotnames__",
    "__firstlineno__",
}


def fingerprint(value: object, outside_values: bool = True) -> str:
    """Hash a value, with the code of the user's functions and classes in it.

    Parameters
    ----------
    value : object
    outside_values : bool, default=True
        Whether the global and enclosed values that this code reads count too.
    """
    return _CodeHasher(outside_values).hash(value)


class _CodeHasher(NumpyHasher):
    def __init__(self, outside_values: bool) -> None:
        super().__init__()
        self.outside_values = outside_values
        self.seen: set[object] = set()

    def save(self, obj: object) -> None:
        if isinstance(obj, FunctionType | type):
            self._hash.update(f"{obj.__module__}.{obj.__qualname__}".encode())
            if obj not in self.seen:
                self.seen.add(obj)
                for part in self._parts(obj) if _is_users(obj) else [_version(obj)]:
                    self._save_if_possible(part)
            obj = None
        elif isinstance(obj, CodeType):
            obj = obj.co_code, obj.co_consts, obj.co_names
        elif isinstance(obj, ModuleType):
            obj = obj.__name__
        elif isinstance(obj, Tensor):
            obj = obj.to_dense().double().numpy(force=True)
        elif isinstance(obj, staticmethod | classmethod | property):
            obj = obj.fget if isinstance(obj, property) else obj.__func__
        super().save(obj)

    def _save_if_possible(self, part: object) -> None:
        try:
            self.save(part)
        except PicklingError, TypeError, RuntimeError:  # Such as an open file or a lock.
            self.save(type(part).__name__)

    def _parts(self, code: FunctionType | type) -> list[object]:
        if isinstance(code, type):
            members = sorted(item for item in vars(code).items() if item[0] not in _CLASS_MACHINERY)
            return [code.__bases__, *self._followed([member for _, member in members])]
        names = sorted(_names(code.__code__))
        outside = [code.__globals__[name] for name in names if name in code.__globals__]
        outside += [cell.cell_contents for cell in code.__closure__ or ()]
        modules = [vars(m) for m in outside if isinstance(m, ModuleType) and _is_users(m)]
        outside += [module[name] for module in modules for name in names if name in module]
        return [code.__code__, code.__defaults__, code.__kwdefaults__, *self._followed(outside)]

    def _followed(self, values: list[object]) -> list[object]:
        code = FunctionType | type | partial | staticmethod | classmethod | property
        return [value for value in values if self.outside_values or isinstance(value, code)]


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _is_users(obj: FunctionType | type | ModuleType) -> bool:
    name = obj.__name__ if isinstance(obj, ModuleType) else str(obj.__module__)
    if name.partition(".")[0] in (__package__, *sys.stdlib_module_names):
        return False
    return not (getattr(sys.modules.get(name), "__file__", None) or "").startswith(_LIBRARIES)


def _version(obj: FunctionType | type) -> str:
    package = sys.modules.get(str(obj.__module__).partition(".")[0])
    return str(getattr(package, "__version__", ""))
