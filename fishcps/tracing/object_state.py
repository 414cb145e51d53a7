"""The classification of types for a snapshot: immutable, restorable or unsupported.

The tables are keyed by qualified type name, so that no optional library has to be imported. A class
written in Python belongs with its nearest listed base, and its attributes are restorable too.
"""

import _random
import array
import builtins
import copy
import pickle
import struct
import sys
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from gc import get_referents
from types import CellType, MappingProxyType
from typing import Any, NamedTuple

from fishcps.analysis.scope import MISSING, peek_lazy_import
from fishcps.support.formatting import get_slot_descriptors

IMMUTABLE_SCALAR_TYPES = frozenset({int, float, complex, bool, str, bytes, range, type(None)})


class Accessor(NamedTuple):
    """Reads one mutable component of an object as a list, and writes such a list back."""

    read: Callable[[Any], list[Any]]
    write: Callable[[Any, list[Any]], object]
    is_raw_data: bool = False  # compared by equality; otherwise references, compared by identity


class Layout(NamedTuple):
    """How the instances of one class store their state."""

    accessors: tuple[Accessor, ...] = ()
    get_fixed_references: Callable[[Any], Iterable[Any]] | None = None
    count_bytes: Callable[[Any], int] | None = None  # of raw data that may be large
    clone: Callable[[Any], Any] | None = None  # if `__new__` cannot allocate a copy
    rebuild: Callable[[Any, Any], Any] | None = None  # (immutable container, item mapper) -> copy
    is_restorable: bool = False


def get_layout(cls: type) -> Layout | None:
    """Return the layout of the instances of `cls`, or None if their state cannot be saved."""
    bases = {f"{base.__module__}.{base.__name__}": base for base in cls.__mro__}
    if not _STATELESS_TYPE_NAMES.isdisjoint(bases) or cls.__name__ in _STATELESS_TYPE_NAMES:
        return Layout()
    name = next(name for name in bases if name in _IMMUTABLE_LAYOUTS or name in _RESTORABLE_LAYOUTS)
    slots = get_slot_descriptors(cls)
    pointer_count = len(slots) + (cls.__dictoffset__ > 0) + (cls.__weakrefoffset__ > 0)
    native_size = cls.__basicsize__ - pointer_count * struct.calcsize("P")
    if name in _RESTORABLE_LAYOUTS and (
        native_size > bases[name].__basicsize__ or cls.__itemsize__
    ):
        return None  # an unlisted extension type, with state that Python code cannot read
    layout = _RESTORABLE_LAYOUTS.get(name) or _IMMUTABLE_LAYOUTS[name]
    common = [_INSTANCE] if cls.__dictoffset__ else [_CLASS] * is_mutable_class(cls)
    accessors = *common, *map(_access_slot, slots), *layout.accessors
    return layout._replace(accessors=accessors, is_restorable=name in _RESTORABLE_LAYOUTS)


def is_mutable_class(cls: type) -> bool:
    """Return True unless `cls` has Py_TPFLAGS_IMMUTABLETYPE, as built-in types do."""
    return not cls.__flags__ & 1 << 8


def _iter_pairs(keys_then_values: Sequence[Any]) -> Iterable[tuple[Any, Any]]:
    count = len(keys_then_values) // 2
    return zip(keys_then_values[:count], keys_then_values[count:], strict=True)


def _access_collection(base: Any, add_all: Any) -> Accessor:
    """Return the accessor of the items of `base`. It runs no method that a subclass overrides."""

    def write(collection: Any, items: list[Any]) -> None:
        base.clear(collection)
        add_all(collection, items)

    return Accessor(lambda collection: list(base.__iter__(collection)), write)


def _access_mapping(base: Any) -> Accessor:
    """Return the accessor of the keys and values of `base`. It runs no overriding method."""

    def write(mapping: Any, saved: list[Any]) -> None:
        base.clear(mapping)
        for key, value in _iter_pairs(saved):
            base.__setitem__(mapping, key, value)

    return Accessor(lambda mapping: [*base.keys(mapping), *base.values(mapping)], write)


def _access_slot(descriptor: Any) -> Accessor:
    """Return the accessor of the slot `descriptor`. An empty slot reads as []."""

    def read(value: Any) -> list[Any]:
        try:
            return [descriptor.__get__(value)]
        except AttributeError, ValueError:
            return []

    def write(value: Any, saved: list[Any]) -> None:
        if saved:
            descriptor.__set__(value, *saved)
        elif read(value):
            descriptor.__delete__(value)

    return Accessor(read, write)


def _access_raw(read: Callable[[Any], Any], write: Callable[[Any, Any], object]) -> Accessor:
    """Return the accessor of the one value that `read` returns and `write` accepts."""
    return Accessor(lambda value: [read(value)], lambda value, saved: write(value, *saved), True)


def _create_opaque_attribute(name: str) -> Accessor:
    """Return the accessor of the attribute `name`, whose value is not searched for more state."""
    return _access_raw(
        lambda owner: (id(value := getattr(owner, name)), value),
        lambda owner, saved: setattr(owner, name, saved[1]),
    )


def _read_namespace(owner: Any) -> list[Any]:
    namespace = vars(owner) if isinstance(owner, type) else owner
    return [*namespace, *namespace.values()]


def _write_namespace(owner: Any, saved: list[Any]) -> None:
    """Restore the class or globals `owner` name by name, since running code is using it."""
    delete, assign = _CLASS_MUTATORS if isinstance(owner, type) else _DICT_MUTATORS
    current, original = dict(_iter_pairs(_read_namespace(owner))), dict(_iter_pairs(saved))
    for name in current.keys() - original.keys():
        delete(owner, name)
    for name, value in original.items():
        if current.get(name, MISSING) is not value:
            assign(owner, name, value)


def _write_instance(value: Any, saved: list[Any]) -> None:
    """Restore the class of `value`, which is the first item of `saved`, and its attributes."""
    if type(value) is not saved[0]:
        _CLASS.write(value, saved[:1])
    _DICT.write(_get_attribute(value, "__dict__"), saved[1:])


def _write_xml_element(element: Any, saved: list[Any]) -> None:
    element.tag, element.attrib, element.text, element.tail, *element[:] = saved


def _read_ndarray(ndarray: Any) -> list[Any]:
    """Return the header and bytes of `ndarray`, and the objects that those bytes point to."""
    view = sys.modules["numpy"].asarray(ndarray)
    return [view.shape, view.dtype, ndarray.flags.writeable, view.tobytes(), _list_objects(view)]


def _list_objects(ndarray: Any) -> list[Any]:
    return sys.modules["numpy"].asarray(ndarray).ravel().tolist() if ndarray.dtype.hasobject else []


def _write_ndarray(ndarray: Any, saved: list[Any]) -> None:
    numpy, (shape, dtype, is_writeable, data, objects) = sys.modules["numpy"], saved
    ndarray.flags.writeable = True
    if ndarray.dtype != dtype:
        ndarray.dtype = dtype
    if ndarray.shape != shape:
        numpy.ndarray.resize(ndarray, shape, refcheck=False)
    items = numpy.fromiter(objects, dtype) if dtype.hasobject else numpy.frombuffer(data, dtype)
    numpy.asarray(ndarray)[...] = items.reshape(shape)
    ndarray.flags.writeable = is_writeable


def _write_buffer(buffer: Any, data: bytes) -> None:
    buffer[:] = array.array(buffer.typecode, data) if isinstance(buffer, array.array) else data


def _create_pickled_layout(read: Callable[[Any], Any], write: Callable[[Any, Any], Any]) -> Layout:
    """Return the layout for state that contains arrays, and so cannot be compared unpickled."""
    accessor = _access_raw(
        lambda value: pickle.dumps(read(value)),
        lambda value, data: write(value, pickle.loads(data)),
    )
    return Layout((accessor,), clone=copy.deepcopy)


def _rebuild_frozendict(old: Any, get_copy: Callable[[Any], Any]) -> Any:
    items = {get_copy(key): get_copy(value) for key, value in old.items()}
    return vars(builtins)["frozendict"].__new__(type(old), items)  # not in Python 3.14


_CLASS_MUTATORS: Any = type.__delattr__, type.__setattr__
_DICT_MUTATORS: Any = dict.__delitem__, dict.__setitem__
NAMESPACE_ACCESSOR = Accessor(_read_namespace, _write_namespace)
_CLASS = _access_slot(vars(object)["__class__"])._replace(read=lambda value: [type(value)])
_DICT = _access_mapping(dict)
_get_attribute = object.__getattribute__  # it runs no `__getattribute__` of the user's
_INSTANCE = Accessor(
    lambda value: [type(value), *(fields := _get_attribute(value, "__dict__")), *fields.values()],
    _write_instance,
)
_BUFFER = Layout(
    (_access_raw(lambda data: memoryview(data).tobytes(), _write_buffer),),
    count_bytes=lambda data: memoryview(data).nbytes,
)

# Immutable, with no state to look for inside. Snapshot examines user classes and modules itself.
# Locks and loggers are shared with other threads.
_STATELESS_TYPE_NAMES = frozenset(
    """
    builtins.type builtins.module builtins.code builtins.sentinel builtins.ellipsis
    builtins.NoneType builtins.NotImplementedType builtins.range _abc._abc_data
    builtins.member_descriptor builtins.getset_descriptor builtins.method_descriptor
    builtins.wrapper_descriptor builtins.classmethod_descriptor collections._tuplegetter
    cython_function_or_method numpy.ufunc numpy._ArrayFunctionDispatcher numpy.dtype
    typing._Final typing.TypeVar typing.TypeVarTuple typing.ParamSpec typing.Union
    typing.TypeAliasType typing.NewType types.GenericAlias annotationlib.ForwardRef
    re.Pattern _struct.Struct zoneinfo.ZoneInfo
    logging.Logger _thread.lock _thread.RLock
    """.split()
)

_REBUILDERS: dict[str, Callable[[Any, Any], Any]] = {
    "builtins.int": lambda old, _: int.__new__(type(old), old),
    "builtins.float": lambda old, _: float.__new__(type(old), old),
    "builtins.str": lambda old, _: str.__new__(type(old), str.__str__(old)),
    "builtins.bytes": lambda old, _: bytes.__new__(type(old), old),
    "builtins.tuple": lambda old, get_copy: tuple.__new__(type(old), map(get_copy, old)),
    "builtins.frozenset": lambda old, get_copy: frozenset.__new__(type(old), map(get_copy, old)),
    "builtins.frozendict": _rebuild_frozendict,
    "builtins.mappingproxy": lambda old, get_copy: MappingProxyType(get_copy(*get_referents(old))),
    "builtins.dict_keys": lambda old, get_copy: get_copy(*get_referents(old)).keys(),
    "builtins.dict_values": lambda old, get_copy: get_copy(*get_referents(old)).values(),
    "builtins.dict_items": lambda old, get_copy: get_copy(*get_referents(old)).items(),
}
_OTHER_IMMUTABLE_NAMES = """
    builtins.complex builtins.slice builtins.property builtins.staticmethod builtins.classmethod
    builtins.method builtins.builtin_function_or_method builtins.method-wrapper
    functools.partial functools.KeyWrapper
    operator.itemgetter operator.attrgetter operator.methodcaller
    datetime.date datetime.time datetime.timedelta datetime.timezone decimal.Decimal re.Match
    string.templatelib.Template string.templatelib.Interpolation
    numpy.number numpy.bool numpy.datetime64
    """.split()

# Immutable, although the objects that they refer to may change.
_IMMUTABLE_LAYOUTS = {
    **{
        name: Layout(get_fixed_references=get_referents, rebuild=_REBUILDERS.get(name))
        for name in [*_REBUILDERS, *_OTHER_IMMUTABLE_NAMES]
    },
    "builtins.lazy_import": Layout(get_fixed_references=lambda lazy: [peek_lazy_import(lazy)]),
    "weakref.ReferenceType": Layout(get_fixed_references=lambda reference: [reference()]),
    # The pixels of a Pillow image, which are saved by the accessor of that image.
    "builtins.ImagingCore": Layout(clone=lambda core: core.copy()),
    # A run has its own copy of the context, so `set` has no lasting effect.
    "_contextvars.ContextVar": Layout(
        get_fixed_references=lambda variable: [variable.get(None), *get_referents(variable)]
    ),
}

_RESTORABLE_LAYOUTS = {
    "builtins.object": Layout(),
    "types.SimpleNamespace": Layout(),
    "builtins.cell": Layout((_access_slot(vars(CellType)["cell_contents"]),)),
    "builtins.function": Layout(
        tuple(map(_create_opaque_attribute, ("__defaults__", "__kwdefaults__", "__code__"))),
        get_fixed_references=lambda function: function.__closure__ or (),
    ),
    "builtins.list": Layout((_access_collection(list, list.extend),)),
    "builtins.set": Layout((_access_collection(set, set.update),)),
    "builtins.dict": Layout((_DICT,)),
    "builtins.bytearray": _BUFFER,
    "array.array": _BUFFER._replace(clone=lambda old: array.array.__new__(type(old), old.typecode)),
    "collections.OrderedDict": Layout((_access_mapping(OrderedDict),)),
    "collections.defaultdict": Layout((_DICT, _access_slot(vars(defaultdict)["default_factory"]))),
    "collections.deque": Layout((
        _access_raw(lambda old: old.maxlen, lambda new, size: deque.__init__(new, (), size)),
        _access_collection(deque, deque.extend),
    )),
    "_random.Random": Layout((_access_raw(_random.Random.getstate, _random.Random.setstate),)),
    "xml.etree.ElementTree.Element": Layout((
        Accessor(
            lambda element: [element.tag, element.attrib, element.text, element.tail, *element],
            _write_xml_element,
        ),
    )),
    "numpy.ndarray": Layout(
        (Accessor(_read_ndarray, _write_ndarray, is_raw_data=True),),
        get_fixed_references=_list_objects,
        count_bytes=lambda ndarray: ndarray.nbytes,
        clone=copy.copy,
    ),
    "numpy.random._generator.Generator": _create_pickled_layout(
        lambda rng: rng.bit_generator.state,
        lambda rng, state: setattr(rng.bit_generator, "state", state),
    ),
    "numpy.random.mtrand.RandomState": _create_pickled_layout(
        lambda rng: rng.get_state(legacy=False), lambda rng, state: rng.set_state(state)
    ),
    "PIL.Image.Image": Layout(
        (_access_raw(lambda image: image.tobytes(), lambda image, data: image.frombytes(data)),),
        count_bytes=lambda image: 4 * image.width * image.height,
    ),
}  # fmt: skip
