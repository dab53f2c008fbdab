"""What has to keep working under the encryption."""

import random
import shutil
from contextlib import closing, suppress
from pathlib import Path

import pytest

from bench.harness import process_tree
from memex.settings import Settings
from memex.store import integrity, vectors
from memex.store.migrations import MIGRATIONS
from memex.store.opening import connect
from memex.vault import Vault
from tests.doctor.conftest import ITEMS, fill
from tests.encryption.conftest import opened
from tests.support.documents import text_image
from tests.support.encryption import (
    PAGE,
    PASSPHRASE,
    passphrase_command,
    plaintext,
    start_encrypted,
)
from tests.support.needs import eventually
from tests.support.program import files_holding, files_showing
from tests.support.records import item, put


def flip(path, at):
    with path.open("r+b") as file:
        file.seek(at)
        byte = file.read(1)[0]
        file.seek(at)
        file.write(bytes([byte ^ 1]))


def test_the_search_of_the_bytes_sees_free_pages_and_stale_frames(memex):
    """Otherwise no test of erasure could fail here."""
    start_encrypted(memex.data_dir)
    with (
        opened(memex) as vault,
        closing(connect(vault.database.path, 5, key=vault.database.key)) as sql,
    ):
        sql.execute(
            "PRAGMA secure_delete=OFF; CREATE TABLE t AS SELECT ?", ("dunlin " * 9000,)
        ).fetchall()
        sql.execute("DROP TABLE t")
        assert files_holding(memex.data_dir, "dunlin") == ["memex.db-wal"]
        sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        assert sql.pragma("freelist_count") and files_holding(memex.data_dir, "dunlin") == [
            "memex.db"
        ]
        assert not files_showing(memex.data_dir, "dunlin")


def test_a_changed_bit_is_noticed_in_a_page_a_picture_and_an_upload(encrypted):
    flip(next(encrypted.data_dir.glob("assets/*-0.png")), 20)
    flip(next(encrypted.data_dir.glob("spool/*")), 20)
    with opened(encrypted) as vault, vault.database.read() as sql:
        assert "picture" in integrity.problems(vault.database)[0]
        page = sql.execute("SELECT max(pageno) FROM dbstat WHERE name = 'texts'").get
    with encrypted.daemon():
        (upload,) = eventually(lambda: [i for i in encrypted.found("birds") if i.get("reason")])
    assert "damaged" in upload["reason"]
    flip(encrypted.data_dir / "memex.db", (page - 1) * PAGE + 100)  # In the page's unused middle.
    assert "damaged" in encrypted.run("search", "herons", status=1).stderr


@pytest.mark.parametrize("converted", [True, False])
@pytest.mark.parametrize("damage", ["first page", "index"])
def test_salvage_gives_an_encrypted_vault(memex, tmp_path, converted, damage):
    if not converted:
        start_encrypted(memex.data_dir)
    with opened(memex) as vault:
        fill(vault)
    if converted:
        memex.run("config", "set", "OMNICONTEXT_KEY_COMMAND", passphrase_command(tmp_path))
        memex.run("encrypt", "--yes")
    with opened(memex) as vault, vault.database.read() as sql:
        page = sql.execute("SELECT max(pageno) FROM dbstat WHERE name = 'postings_data'").get
    with (memex.data_dir / "memex.db").open("r+b") as file:
        file.seek(0 if damage == "first page" else (page - 1) * PAGE)
        file.write(bytes(PAGE))
    assert "--salvage" in memex.run("doctor", status=1).stdout
    reply = memex.json("doctor", "--salvage")
    assert (reply["items"], reply["losses"]) == (ITEMS, [])
    assert not files_showing(tmp_path, "quokka") and not files_showing(tmp_path, "preview")
    with Vault.open(Settings(Path(reply["folder"]))) as vault:
        assert vault.search("quokka").hits and vault.assets.read_picture(1, 0) == b"preview"


def test_an_older_format_is_upgraded_in_place(memex):
    start_encrypted(memex.data_dir)
    with opened(memex) as vault:
        path, key = vault.database.path, vault.database.key
    path.write_bytes(b"")
    with closing(connect(path, 0, key=key)) as sql:
        sql.execute(MIGRATIONS[0].read_text()).fetchall()
        sql.execute(f"PRAGMA application_id={0x4D656D78}; PRAGMA user_version=1")
    memex.run("add", "Saved after the upgrade")
    assert memex.json("status")["schemaVersion"] == len(MIGRATIONS) and memex.json("doctor")["ok"]
    assert memex.found("upgrade") and not files_showing(memex.data_dir, "CREATE TABLE")


def test_a_restored_backup_is_the_vault_again(encrypted, tmp_path):
    encrypted.run("backup", tmp_path / "copy")
    encrypted.run("purge", "--yes")
    shutil.rmtree(encrypted.data_dir)
    (tmp_path / "copy").rename(encrypted.data_dir)
    assert encrypted.found("kingfisher") and encrypted.json("doctor")["ok"]


def test_the_daemon_leaks_nothing_to_files_or_children(
    encrypted, cloudflared, lend_model, tmp_path
):
    memex, token = encrypted, "tunnel-" + "t0k3n" * 12
    (temporary := tmp_path / "tmp").mkdir()
    memex.env |= {"TMPDIR": temporary, "API_ALLOW_REMOTE": 1, "OMNICONTEXT_LOG_LEVEL": "debug"}
    memex.run("config", "set", "CLOUDFLARE_TUNNEL_TOKEN", token)
    main_key = memex.run("keys", "show").stdout.strip()
    lend_model(memex.data_dir)
    with opened(memex) as vault, vault.database.write() as tx:
        vectors.turn_on(tx, "model")
        key = vault.database.key
    memex.run("add", "Ten stretches for lower back pain after sitting all day")
    secrets = [token, main_key, PASSPHRASE, key.secret.hex(), key.for_pages[4:68]]
    with memex.daemon() as daemon:
        image = text_image(["Marsh harrier"])
        daemon.request("/ingest", image, key=main_key, headers={"Content-Type": "image/png"})
        assert cloudflared.start()["token"] == token
        eventually(lambda: daemon.request("/search?q=harrier", key=main_key)[1]["results"], 90)
        eventually(
            lambda: daemon.request("/search?q=dolor+de+espalda", key=main_key)[1]["results"], 90
        )
        for pid in process_tree(daemon.process.pid):
            for name in ("cmdline", "environ"):
                with suppress(OSError):
                    told = Path(f"/proc/{pid}/{name}").read_bytes()
                    assert not [secret for secret in secrets if secret.encode() in told]
        shutil.rmtree(memex.data_dir / "models")
        for text in (*secrets, "harrier", "bittern", "IHDR"):
            assert not files_showing(memex.data_dir, text) + files_showing(temporary, text), text


@pytest.mark.parametrize("way", ["encrypt", "backup"])
def test_a_copy_has_no_stray_rows_that_would_outlast_a_forgetting(with_passphrase, tmp_path, way):
    rng = random.Random(1)
    words = [
        "zq" + "".join(rng.choices("bcdfghkl", k=rng.randint(10, 22))) + "x" for _ in range(9000)
    ]
    with opened(with_passphrase) as vault:
        put(vault, *(item(f"n{n}", " ".join(words[n::300])) for n in range(300)))
        with_passphrase.run(
            *(("encrypt", "--yes") if way == "encrypt" else ("backup", tmp_path / "b"))
        )
    if way == "backup":
        with_passphrase.env["OMNICONTEXT_DATA_DIR"] = tmp_path / "b"
    with opened(with_passphrase) as vault:
        path, key = vault.database.path, vault.database.key
        with vault.database.read() as sql:
            query = "SELECT pageno FROM dbstat WHERE pagetype != 'overflow' AND pageno > 1"
            numbers = [number for (number,) in sql.execute(query)]
    pages = plaintext(path, key)[-path.stat().st_size + PAGE :]
    for number in numbers:
        page = pages[(number - 2) * PAGE :][:PAGE]
        start = (8 if page[0] & 8 else 12) + 2 * int.from_bytes(page[3:5])
        assert page[0] in (2, 5, 10, 13) and not any(page[start : int.from_bytes(page[5:7])])
