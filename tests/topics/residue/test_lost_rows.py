"""Each lost row is shown with its date and session, and never with its text."""

import pytest

from neo_tui.core.times import DAY, iso
from neo_tui.topics.residue.settle_actions import SETTLE
from tests.support.actions import acknowledge, act
from tests.support.neo import MEMORY, NOW, lost

WRITTEN = NOW - 9 * DAY


def put_rows(neo, collection, rows, session="session-7"):
    neo.summaries(0, "none")  # which creates Chroma's tables

    def insert(table, columns, *values):
        neo.sql(f"INSERT INTO {table} ({columns}) VALUES ({', '.join('?' * len(values))})", values, db=neo.chroma)

    insert("collections", "id, name, database_id", collection, collection, "d")
    insert("segments", "id, scope, collection", collection, "METADATA", collection)
    for row in rows:
        insert("embeddings", "segment_id, embedding_id", collection, row["id"])
        ((number,),) = neo.sql("SELECT max(id) FROM embeddings", db=neo.chroma)
        for key, value in {"timestamp": iso(WRITTEN), "sessionId": session, "chroma:document": "SECRET"}.items():
            insert("embedding_metadata", "id, key, string_value", number, key, value)


def sessions(neo):
    return [[row["sessionId"] for row in each["lostRows"]] for each in neo.answer("residue")["collections"]]


def test_they_come_from_the_parking_collection(neo, cli):
    neo.marker(lost(2))
    put_rows(neo, "parked-rows", lost(1))
    assert neo.answer("residue")["collections"][0]["lostRows"] == [
        {"id": "row-0", "reason": "document-absent", "writtenAt": iso(WRITTEN), "sessionId": "session-7"},
        {"id": "row-1", "reason": "document-absent", "writtenAt": None, "sessionId": None},
    ]
    text = cli("residue").out
    assert ["row-0", "2026-11-22", "12:00", "session-7", "document-absent"] in [
        line.split() for line in text.splitlines()
    ]
    assert "1 of them is not in parked-rows" in text
    assert "SECRET" not in text


def test_a_second_collection_is_looked_up_in_its_own_newest_parking_collection(neo):
    neo.marker(unrecoverableByCollection={MEMORY: lost(1), "other": lost(1)}, partialPromoted=[MEMORY, "other"])
    put_rows(neo, "parked-rows", lost(1), "first")
    put_rows(neo, "other-parking-1700000000000-a", lost(1), "older")
    put_rows(neo, "other-parking-1800000000000-a", lost(1), "newer")
    assert sessions(neo) == [["first"], ["newer"]]


def test_after_an_aborted_repair_they_come_from_the_live_collection(neo):
    neo.marker(lost(1), phase="memory-core-repair-aborted", aborted=[MEMORY], partialPromoted=[], parkingName=None)
    put_rows(neo, MEMORY, lost(1))
    assert sessions(neo) == [["session-7"]]


@pytest.mark.parametrize("options", [[], ["--chroma", "off"]])
def test_without_chroma_the_ids_remain_and_it_says_why(neo, cli, options):
    neo.marker(lost(1))
    text = cli("residue", *options).out
    assert "No dates or sessions from Chroma" in text
    assert "row-0" in text
    assert cli("residue", *options, "--json").json["problems"] == []


def test_after_a_settle_every_parking_collection_is_named(neo):
    neo.marker(unrecoverableByCollection={MEMORY: lost(1), "other": lost(1)}, partialPromoted=[MEMORY, "other"])
    put_rows(neo, "other-parking-1800000000000-a", lost(1))
    acknowledge(neo)
    acknowledge(neo, "other")
    act(neo, SETTLE)
    names = [each["parkingName"] for each in neo.answer("residue")["settled"]]
    assert names == ["parked-rows", "other-parking-1800000000000-a"]
