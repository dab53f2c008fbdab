import gzip
import json
from concurrent.futures import ThreadPoolExecutor

from memex.auth import keys
from memex.http.bodies import FORM
from memex.vault.results import Saved
from tests.http.helpers import SECRET, bearer
from tests.support.documents import docx_bytes, draw_text, encoded, pdf_bytes
from tests.support.program import files_holding

JSON, PLAIN = "application/json", "text/plain"
PHOTO = encoded(draw_text(["harbour"]), "JPEG")


def post(api, body, kind=None, path="/ingest"):
    return api.post(path, content=body, headers={"Content-Type": kind} if kind else {})


def saved(api, reply):
    assert reply.json()["ok"], reply.text
    return api.get("/assets", params={"id": reply.json()["id"]}).json()["asset"]


def test_plain_text_is_kept_as_it_is_under_any_label(api):
    texts = ["C++ & 100% sure, a+b=c", "E=mc2", "[1] A footnote", "42", "{braces}", "Привет 東京"]
    for kind in (None, PLAIN, FORM, "application/octet-stream", "text/plain; charset=nonsense"):
        for text in texts:
            assert saved(api, post(api, text, kind))["content"] == text, (kind, text)


def test_text_in_other_encodings(api):
    text = "El niño comió más"
    for encoding, kind in [("utf-16", PLAIN), ("utf-8-sig", None), ("cp1252", FORM)]:
        assert saved(api, post(api, text.encode(encoding), kind))["content"] == text
    assert saved(api, post(api, "a stray\0 byte"))["content"].startswith("a stray")
    body = json.dumps({"text": text}, ensure_ascii=False).encode("utf-8-sig")
    assert saved(api, post(api, body, JSON))["content"] == text


def test_fields_under_any_label(api):
    for name in ("content", "text"):
        for kind in (JSON, PLAIN, FORM, None):
            assert saved(api, post(api, json.dumps({name: "a + b"}), kind))["content"] == "a + b"
        assert saved(api, api.post("/ingest", data={name: "é & è"}))["content"] == "é & è"
        assert saved(api, api.post("/ingest", files={name: (None, "ü")}))["content"] == "ü"
    assert saved(api, post(api, '{"content": "two\nlines"}', JSON))["content"] == "two\nlines"
    titled = api.post("/ingest", json={"content": "buy oars", "title": "Errands"})
    assert saved(api, titled)["metadata"]["title"] == "Errands"


def test_other_json_sent_as_text_is_the_text(api):
    assert saved(api, post(api, '{"colour": "red"}', PLAIN))["content"] == '{"colour": "red"}'


def test_a_link_however_it_comes(api):
    link = "https://example.org/a?b=1&text=2"
    for reply in (
        post(api, link, FORM),
        api.post("/ingest", json={"content": "", "url": link}),
        api.post("/ingest", data={"text": "A headline", "url": link}),
    ):
        item = saved(api, reply)
        assert (item["type"], item["metadata"]["sourceUrl"]) == ("download", link)


def test_files_however_they_come(api):
    def title(reply):
        return saved(api, reply)["metadata"]["title"]

    assert title(post(api, PHOTO, "image/jpeg")) == "upload.jpg"
    assert title(post(api, pdf_bytes(["one"]), FORM)) == "upload.pdf"
    assert title(post(api, docx_bytes(["two"]))) == "upload"
    assert title(post(api, "a,b\n1,2", PLAIN, "/ingest?name=sums.csv")) == "sums.csv"
    assert title(api.post("/ingest", files={"any": ("../../año.md", b"# three")})) == "año.md"
    named = {"Content-Disposition": "attachment; filename*=UTF-8''%E6%9D%B1.txt"}
    assert title(api.post("/ingest", content="four", headers=named)) == "東.txt"


def test_several_things_at_once_say_what_became_of_each(api):
    files = [("file", ("a.jpg", PHOTO)), ("file", ("b.pdf", pdf_bytes(["b"])))]
    reply = api.post("/ingest", files=files, data={"text": SECRET}).json()
    assert [save["ok"] for save in reply["saves"]] == [True, True, False]
    assert not reply["ok"] and reply["message"].startswith("Saved 2 of 3. Not saved")


def test_retries_do_not_duplicate(api):
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda body: post(api, body), ["a thought", PHOTO] * 6))
    assert len({reply.json()["id"] for reply in replies}) == api.get("/stats").json()["total"] == 2


def test_a_secret_is_refused(api, memex):
    reply = post(api, SECRET)
    message = "Not saved: looks like a secret (GitHub token)."
    assert (reply.status_code, reply.json()) == (200, {"ok": False, "message": message})
    api.post("/ingest", json={"content": SECRET, "force": True})
    assert files_holding(memex.data_dir, SECRET) == []


def test_a_path_is_only_text(api, tmp_path):
    (file := tmp_path / "diary.txt").write_text("zanzibar")
    for given in (str(file), file.as_uri()):
        reply = api.post("/ingest", json={"url": given, "filePath": str(file)})
        assert saved(api, reply)["content"] == given
    assert api.get("/search?q=zanzibar").json()["results"] == []


def test_malformed_bodies_are_refused_and_not_saved(api):
    part = b'--b\r\nContent-Disposition: form-data; name="text"\r\n\r\ncut short'
    for body, kind, cause in [
        ('{"content": "broken', JSON, "not valid JSON"),
        ('{"content": "broken', FORM, "not valid JSON"),
        ("just words", JSON, "not valid JSON"),
        ("[" * 100_000, JSON, "nested"),
        ('["a"]', JSON, "must be an object"),
        ('{"content": {"a": 1}}', JSON, "content must be a string"),
        ('{"other": "a"}', None, "nothing to save"),
        ("title=only", FORM, "nothing to save"),
        ("text=%ff", FORM, "UTF-8"),
        (" \n", PLAIN, "nothing to save"),
        (b"", "image/png", "empty"),
        (part, "multipart/form-data", "boundary"),
        (part, "multipart/form-data; boundary=b", "closing boundary"),
        (b"nonsense\r\n", "multipart/form-data; boundary=b", "multipart"),
    ]:
        reply = post(api, body, kind)
        assert (reply.status_code, cause in reply.json()["error"]) == (400, True), reply.text
    packed = api.post("/ingest", content=gzip.compress(b"a"), headers={"Content-Encoding": "gzip"})
    assert packed.status_code == 415
    assert api.get("/stats").json()["total"] == 0


def test_a_refusal_of_one_thing_does_not_hide_that_another_was_saved(api, vault):
    key = bearer(keys.create_key(vault, "files", ["write"], ["download"]))
    sent = {"data": {"text": "a caption"}, "headers": key}
    reply = api.post("/ingest", files={"file": ("a.jpg", PHOTO)}, **sent).json()
    assert [save["ok"] for save in reply["saves"]] == [True, False]
    assert "of the type clipboard" in reply["message"]
    assert api.post("/ingest", **sent).status_code == 403


def test_no_text_is_dropped_in_silence(api):
    for reply in (
        api.post("/ingest", json={"content": "oars", "text": "sails"}),
        api.post("/ingest", files=[("text", (None, "oars")), ("text", (None, "sails"))]),
        post(api, "text=oars&text=sails", FORM),
    ):
        assert saved(api, reply)["content"] == "oars\nsails"
    page = api.post("/ingest", json={"content": "https://example.org/a", "text": "Its text."})
    assert saved(api, page)["type"] == "download" and "left out: text." in page.json()["message"]
    assert "left out: Jerry." in post(api, "content=Tom & Jerry", FORM).json()["message"]


def test_a_file_takes_a_title_and_is_still_read_by_its_name(api, vault):
    table = {"file": ("sums.csv", b"boat;oars\nskiff;2")}
    for title in ("Inventory", "Boathouse"):
        item = saved(api, api.post("/ingest", files=table, data={"title": title}))
        assert (item["metadata"]["title"], item["metadata"]["fileName"]) == (title, "sums.csv")
    vault.await_reading(Saved(True, "", item["id"]))
    assert [hit.item.subtype for hit in vault.search("sums").hits] == ["table"]


def test_a_nameless_upload_takes_the_title_inside_it(api, vault):
    item = saved(api, post(api, "<title>Dugongs</title><p>They graze.", "text/html"))
    vault.await_reading(Saved(True, "", item["id"]))
    assert vault.get(item["id"]).title == "Dugongs"


def test_json_is_unicode_unless_it_names_its_charset(api):
    text = '{"text": "El niño comió más"}'
    assert "not UTF-8" in post(api, text.encode("cp1252"), JSON).json()["error"]
    for encoding, kind in [("utf-16", JSON), ("cp1252", f"{JSON}; charset=ISO-8859-1")]:
        assert saved(api, post(api, text.encode(encoding), kind))["content"] == "El niño comió más"
