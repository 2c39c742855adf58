"""Stores written by a real Chroma, in this process."""

import contextlib
import sqlite3

from tests.support.neo import NOW

_ADDED_AT_ONCE = 500


@contextlib.contextmanager
def opened(folder):
    import chromadb

    client = chromadb.PersistentClient(folder, settings=chromadb.Settings(anonymized_telemetry=False))
    try:
        yield client
    finally:
        client.close()


def add_rows(client, name, numbers, make_id="row-{}".format):
    collection = client.get_or_create_collection(name, embedding_function=None)
    for first in range(0, len(numbers), _ADDED_AT_ONCE):
        batch = numbers[first : first + _ADDED_AT_ONCE]
        collection.add(
            ids=[make_id(n) for n in batch],
            embeddings=[[n % 97, n / 97] for n in batch],
            metadatas=[{"sessionId": f"s-{n}", "timestamp": NOW - n, "prompt": "SECRET"} for n in batch],
        )


def index_folder(store, name):
    query = "SELECT s.id FROM segments s JOIN collections c ON c.id = s.collection WHERE name = ? AND scope = 'VECTOR'"
    with contextlib.closing(sqlite3.connect(store / "chroma.sqlite3")) as connection:
        return store / connection.execute(query, (name,)).fetchone()[0]
