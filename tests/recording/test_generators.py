"""The decorator on functions whose work goes on after they return."""

import asyncio
import functools
import inspect
import sqlite3
from contextlib import closing, contextmanager

import pytest

from neo_tui.recording import ActionRecorder, QueryRecorder, ToolCallRecorder

RUNNING, SUCCEEDED, FAILED = "running", "succeeded", "failed"


class Producer:
    """A recorder whose clock the test moves."""

    def __init__(self, path, kind=ToolCallRecorder):
        self.now, self.path, self.table = 1_800_000_000_000, path, kind._table.name
        self.recorder = kind(path, clock=lambda: self.now)
        self.record = self.recorder.record

    def calls(self):
        with closing(sqlite3.connect(self.path)) as connection:
            rows = connection.execute(f"SELECT success, duration_ms FROM {self.table}").fetchall()
        return [(SUCCEEDED if success else RUNNING if took is None else FAILED, took) for success, took in rows]


@pytest.fixture
def producer(tmp_path):
    made = Producer(tmp_path / "log.sqlite")
    with made.recorder:
        yield made


def passing_through(function):
    """A plain decorator, which hides what kind of function it wraps."""
    return functools.wraps(function)(lambda *args: function(*args))


async def drained(generator):
    return [item async for item in generator]


@pytest.mark.parametrize("kind", [ToolCallRecorder, QueryRecorder, ActionRecorder])
@pytest.mark.parametrize("decorator", [lambda function: function, passing_through])
def test_work_that_fails_late_is_a_failure_of_its_whole_length(tmp_path, kind, decorator):
    producer = Producer(tmp_path / "log.sqlite", kind)

    def fail():
        producer.now += 300
        raise KeyError

    def stream():
        yield 1
        fail()

    async def async_stream():
        yield 1
        fail()

    async def coroutine():
        fail()

    with producer.recorder:
        stream, async_stream, coroutine = (
            producer.record(decorator(each)) for each in (stream, async_stream, coroutine)
        )
        with pytest.raises(KeyError):
            list(stream())
        with pytest.raises(KeyError):
            asyncio.run(drained(async_stream()))
        with pytest.raises(KeyError):
            asyncio.run(coroutine())
    assert producer.calls() == [(FAILED, 300)] * 3


def test_a_generator_is_unfinished_only_from_its_first_item_to_its_end(producer):
    @producer.record
    def stream():
        yield 1

    assert inspect.isgeneratorfunction(stream)
    items = stream()
    assert producer.calls() == []
    next(items)
    assert producer.calls() == [(RUNNING, None)]
    list(items)
    assert producer.calls() == [(SUCCEEDED, 0)]


def test_send_throw_and_the_return_value_pass_through(producer):
    @producer.record
    def echo():
        try:
            yield (yield "ready")
        except KeyError:
            yield "caught"
        return "done"

    items = echo()
    assert [next(items), items.send("hello"), items.throw(KeyError())] == ["ready", "hello", "caught"]
    with pytest.raises(StopIteration, match="done"):
        next(items)
    assert producer.calls() == [(SUCCEEDED, 0)]


@pytest.mark.anyio
async def test_asend_and_athrow_pass_through(producer):
    @producer.record
    async def echo():
        try:
            yield (yield "ready")
        except KeyError:
            yield "caught"

    assert inspect.isasyncgenfunction(echo)
    items = echo()
    assert [await anext(items), await items.asend("hi"), await items.athrow(KeyError())] == ["ready", "hi", "caught"]
    with pytest.raises(IndexError):
        await items.athrow(IndexError())
    assert producer.calls() == [(FAILED, 0)]


@pytest.mark.parametrize(("cleanup_fails", "outcome"), [(False, SUCCEEDED), (True, FAILED)])
def test_a_reader_that_stops_early_is_no_failure_unless_the_cleanup_is(producer, cleanup_fails, outcome):
    @producer.record
    def stream():
        try:
            yield from range(9)
        finally:
            producer.now += 5
            assert not cleanup_fails

    items = stream()
    next(items)
    with pytest.raises(AssertionError) if cleanup_fails else closing(items):
        items.close()
    assert producer.calls() == [(outcome, 5)]


@pytest.mark.parametrize("leaving", ["aclose", "break and go on", "break and end", "keep it until shutdown"])
def test_an_async_reader_that_stops_early_is_no_failure(producer, caplog, leaving):
    kept = []

    @producer.record
    async def stream():
        try:
            yield 1
        finally:
            producer.now += 5
            await asyncio.sleep(0)

    async def read_one():
        kept.append(stream())
        await anext(kept[0])
        if leaving == "aclose":
            await kept[0].aclose()
        if leaving.startswith("break"):
            kept.clear()
        for _ in range(9 if leaving == "break and go on" else 0):
            await asyncio.sleep(0)

    asyncio.run(read_one())
    assert producer.calls() == [(SUCCEEDED, 5)]
    assert caplog.text == ""


@pytest.mark.anyio
async def test_an_async_generator_that_is_cancelled_at_work_has_failed(producer):
    @producer.record
    async def stream():
        yield 1
        await asyncio.Event().wait()

    with pytest.raises(TimeoutError):
        await asyncio.wait_for(drained(stream()), 0.01)
    assert producer.calls() == [(FAILED, 0)]


def test_a_block_in_a_generator_that_is_left_early_is_no_failure(producer):
    def stream():
        with producer.recorder.call("stream"):
            yield from range(9)

    for _ in stream():
        break
    assert producer.calls() == [(SUCCEEDED, 0)]


def test_an_abandoned_coroutine_has_failed(producer):
    coroutine = producer.record(asyncio.sleep)(0)
    coroutine.send(None)
    coroutine.close()
    assert producer.calls() == [(FAILED, 0)]


def test_an_object_with_an_async_call_is_recorded_to_its_end(producer):
    class Tool:
        async def __call__(self):
            producer.now += 7

    asyncio.run(producer.record(Tool())())
    assert producer.calls() == [(SUCCEEDED, 7)]


def test_a_returned_generator_that_nobody_reads_leaves_no_unfinished_call(producer):
    producer.record(lambda: (number for number in range(3)))()
    assert producer.calls() == [(SUCCEEDED, 0)]


def test_a_generator_that_has_begun_and_a_context_manager_are_returned_as_they_are(producer):
    def stream():
        yield

    begun, block = stream(), contextmanager(stream)()
    next(begun)
    assert producer.record(lambda: begun)() is begun
    assert producer.record(lambda: block)() is block
