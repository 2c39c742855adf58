"""Wrappers for functions whose work goes on after they return: coroutines and generators, sync or async.

Each wrapper is a function of the same kind, because frameworks look at the kind to decide how to call it.
"""

import inspect
import sys
import traceback
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from contextlib import AbstractContextManager
from typing import Any

AnyFunction = Callable[..., Any]
Begin = Callable[..., AbstractContextManager[Any]]
"""Takes the function's arguments, and gives the block that records the call."""
Wrapper = Callable[[AnyFunction, Begin], AnyFunction]


def is_early_close(error: BaseException) -> bool:
    """Whether a generator's reader only stopped reading. A coroutine that is closed was abandoned, and did fail."""
    if not isinstance(error, GeneratorExit):
        return False
    frames = traceback.walk_tb(error.__traceback__)
    return not any(frame.f_code.co_flags & inspect.CO_COROUTINE for frame, _ in frames)


def _wrap_coroutine(function: AnyFunction, begin: Begin) -> AnyFunction:
    async def recorded(*args: object, **kwargs: object) -> object:
        with begin(*args, **kwargs) as call:
            call.result = await function(*args, **kwargs)
            return call.result

    return recorded


def _wrap_generator(function: AnyFunction, begin: Begin) -> AnyFunction:
    def recorded(*args: object, **kwargs: object) -> Generator[object, object, object]:
        with begin(*args, **kwargs) as call:
            call.result = yield from function(*args, **kwargs)
            return call.result

    return recorded


def _first_step(generator: AsyncGenerator[object, object]) -> Awaitable[object]:
    """Start it unknown to the event loop, which at shutdown would close it and its wrapper at the same time."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda generator: None)
    try:
        return anext(generator)
    finally:
        sys.set_asyncgen_hooks(*hooks)


def _wrap_async_generator(function: AnyFunction, begin: Begin) -> AnyFunction:
    async def recorded(*args: object, **kwargs: object) -> AsyncGenerator[object, object]:
        """What `yield from` does, which an async generator cannot use."""
        with begin(*args, **kwargs):
            generator = function(*args, **kwargs)
            step = _first_step(generator)
            while True:
                try:
                    item = await step
                except StopAsyncIteration:
                    return
                try:
                    step = generator.asend((yield item))
                except GeneratorExit:
                    await generator.aclose()
                    return
                except BaseException as thrown:
                    step = generator.athrow(thrown)

    return recorded


def wrapper_for(function: AnyFunction) -> Wrapper | None:
    """None for a plain function. A callable object is judged by its `__call__`."""
    for candidate in (function, type(function).__call__):
        if inspect.iscoroutinefunction(candidate):
            return _wrap_coroutine
        if inspect.isgeneratorfunction(candidate):
            return _wrap_generator
        if inspect.isasyncgenfunction(candidate):
            return _wrap_async_generator
    return None


def wrapper_for_unstarted(result: object, function: AnyFunction) -> Wrapper | None:
    """For what a plain function returned, when that is work which has yet to begin."""
    if inspect.iscoroutine(result):
        return _wrap_coroutine
    if inspect.isgenerator(result) and inspect.getgeneratorstate(result) == inspect.GEN_CREATED:
        return _wrap_generator
    # An async generator does not tell whether it has begun. A plain decorator cannot have started one, though.
    if inspect.isasyncgen(result) and inspect.isasyncgenfunction(inspect.unwrap(function)):
        return _wrap_async_generator
    return None
