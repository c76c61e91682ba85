import sys
from types import ModuleType

import pytest

from gdl.jit.fingerprints import fingerprint

HEAD = """
import cmath, collections, ctypes, dataclasses, enum, functools, math, threading, types, typing
import attrs, numba, numpy as np
import gdl
from numba.extending import overload, overload_method
"""
READ = "\ndef f(x): return used(x)"
# Each text has `f`, and an edit as «before|after».
EDITS = {
    "constant": "used = «1|1.0»",
    "sign of zero": "used = «0.0|-0.0»",
    "nested tuple": "used = «((1,), 2)|((1, 2),)»",
    "dict": "used = {'a': [«1|2»]}",
    "set": "used = {'a', «'b'|'c'»}",
    "array": "used = np.zeros(5000); used[2500] = «1|2»",
    "array of objects": "used = np.array([{}, «1|2»], object)",
    "record": "used = np.zeros(1, [('«a|b»', 'f8')])[0]",
    "scalar": "used = np.«float32|float64»(1)",
    "enum class": "class used(enum.IntEnum): STEP = «1|2»",
    "enum member": "class E(enum.Enum): A = «1|2»\nused = E.A",
    "namedtuple class": "used = collections.namedtuple('P', '«a b|b a»')",
    "namedtuple": "used = collections.namedtuple('P', '«a b|b a»')(1, 2)",
    "namedtuple default": "class used(typing.NamedTuple): a: int = «1|2»",
    "library function": "used = «math|cmath».sin",
    "library ufunc": "used = np.«sin|cos»",
    "library type": "used = numba.«float32|float64»",
    "default": "def used(x, step=«1|2»): return x + step",
    "keyword default": "def used(x, *, step=«1|2»): return x + step",
    "names of parameters": "def used(«a, b|b, a»): return «a - b|b - a»",
    "closure": "used = (lambda step: lambda x: x + step)(«1|2»)",
    "which lambda": "a, b = lambda: 1, lambda: 2\nused = a, b, «a|b»",
    "recursion": "def used(x): return used(x - «1|2»)",
    "submodule": "m = types.ModuleType('m'); m.n = types.ModuleType('n'); m.n.k = «1|2»\nused = lambda x: m.n.k",
    "import in a function": "k = «1|2»\ndef used(x):\n    from authored import k\n    return k",
    "class in a function": "k = «1|2»\ndef used(x):\n    class C: step = k",
    "kernel": "used = gdl.kernel(lambda x: x + «1|2»)",
    "dispatcher": "used = numba.njit(lambda x: x + «1|2»)",
    "dispatcher's flags": "used = numba.njit(fastmath=«True|False»)(lambda x: x)",
    "dispatcher's signature": "used = numba.njit('«f4|f8»(f8)')(lambda x: x)",
    "vectorize": "used = numba.vectorize(lambda x: x + «1|2»)",
    "cached function": "used = functools.cache(lambda x: x + «1|2»)",
    "partial": "used = functools.partial(max, «1|2»)",
    "method": "class used:\n    def __call__(self): return «1|2»",
    "base class": "class Base: k = «1|2»\nclass used(Base): pass",
    "instance": "class C: pass\nused = C(); used.k = «1|2»",
    "dataclass": "@dataclasses.dataclass\nclass used: k: int = dataclasses.field(default_factory=lambda: «1|2»)",
    "attrs instance": "@attrs.frozen\nclass C: k: int\nused = C(«1|2»)",
    "attrs default": "@attrs.frozen\nclass used: k: int = «1|2»",
}


@pytest.fixture
def digest(monkeypatch):
    def of(text):
        monkeypatch.setitem(sys.modules, "authored", module := ModuleType("authored"))
        exec(HEAD + text + READ, vars(module))
        return fingerprint(module.f).digest

    return of


def edited(text, side):
    head, *rest = text.split("«")
    return head + "".join(part.split("»")[0].split("|")[side] + part.split("»")[1] for part in rest)


@pytest.mark.parametrize("text", EDITS.values(), ids=EDITS)
def test_it_is_the_same_for_the_same_code_and_changes_with_an_edit(digest, text):
    before, again, after = (digest(edited(text, side)) for side in (0, 0, 1))
    assert None is not before == again != after is not None


@pytest.mark.parametrize(
    "text",
    [
        "def used(x): pass\noverload(used)(lambda x: lambda x: x + «1|2»)",
        "overload_method(numba.types.Array, 'edited')(lambda x: lambda x: «1|2»)\nused = lambda x: x.edited()",
    ],
)
def test_overloads_count_where_they_are_used(digest, text):
    unrelated = digest("used = 1")
    assert None is not digest(edited(text, 0)) != digest(edited(text, 1)) is not None
    assert digest("used = 1") == unrelated


@pytest.mark.parametrize(
    "text",
    [
        "used = ctypes.CFUNCTYPE(ctypes.c_double)(lambda: 1.0)",
        "used = numba.cfunc('f8()')(lambda: 1.0)",
        "used = numba.extending.intrinsic(lambda context: None)",
        "@numba.experimental.jitclass([])\nclass used:\n    def __init__(self): pass",
        "used = (1, threading.Lock())",
        "used = np.random.default_rng(1)",
        "used = np.ma.array([1])",
        "used = np.frompyfunc(abs, 1, 1)",
        "used = object()",
    ],
)
def test_what_is_not_understood_has_none(digest, text):
    assert digest(text) is None


def test_a_global_that_only_shares_a_name_with_an_attribute_is_not_read(digest):
    assert digest("weight = object()\nused = lambda x: x.weight") is not None
