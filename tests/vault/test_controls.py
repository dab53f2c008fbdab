import pytest

from memex import clock
from memex.errors import InvalidInput, NotFound
from memex.ingest.forgetting import expire
from memex.model import Rule
from memex.store import controls
from memex.vault import Vault
from tests.support.vaults import ago, copy, everything, found, note, traces, visit, with_settings


@pytest.fixture
def skip(monkeypatch):
    """Moves the clock on by so many minutes."""

    def move(minutes):
        before = clock.now
        monkeypatch.setattr(clock, "now", lambda: before() + minutes * clock.MINUTE)

    return move


def test_a_pause_survives_a_restart_and_lets_deliberate_saves_in(vault):
    vault.owner.pause()
    with Vault.open(vault.settings) as restarted:
        assert copy(restarted, "Private errand").verdict == "paused"
        assert restarted.save_text("On purpose").ok
        assert restarted.status()["paused"]["until"] is None
        assert "Capture paused" in restarted.search("errand").gaps[0]
    assert not traces(vault, "errand")
    assert vault.owner.resume()
    assert not vault.owner.resume()
    assert copy(vault, "Public errand").verdict == "added"


def test_what_happened_during_a_pause_is_not_picked_up_afterwards(vault, skip):
    vault.owner.pause("30m")
    skip(40)
    assert vault.status()["paused"] is None
    assert visit(vault, "https://example.com/during", at=ago(minutes=20)).verdict == "paused"
    assert note(vault, "n1", "Written during", at=ago(minutes=20)).verdict == "paused"
    assert visit(vault, "https://example.com/before", at=ago(minutes=50)).verdict == "added"
    assert visit(vault, "https://example.com/after", at=ago(minutes=5)).verdict == "added"


def test_a_clock_set_back_does_not_lift_a_pause(vault, skip):
    vault.owner.pause("30m")
    skip(-120)
    assert copy(vault, "Private errand").verdict == "paused"


def test_an_excluded_app_is_kept_out_and_its_past_can_be_forgotten(vault):
    copy(vault, "Only in chat", at=1000, app="Slack")
    copy(vault, "In both", at=2000, app="Slack")
    copy(vault, "In both", at=3000, app="Slackware Docs")
    rule = vault.owner.add_rule("app", "slack")
    assert copy(vault, "New in chat", app="com.tinyspeck.Slack").verdict == "excluded"
    vault.owner.forget(vault.owner.preview_rule(rule))
    (left,) = everything(vault)
    assert (left.content, [seen.origin for seen in left.seen]) == ("In both", ["Slackware Docs"])


def test_an_excluded_domain_is_kept_out_however_it_comes(vault):
    vault.owner.add_rule("domain", "https://www.Bank.example/login")
    assert visit(vault, "https://my.bank.example/balance").verdict == "excluded"
    assert copy(vault, "https://bank.example/balance").verdict == "excluded"
    assert "excluded" in vault.save_text("Look https://bank.example/balance").message
    assert not traces(vault, "balance")
    assert visit(vault, "https://riverbank.example/").verdict == "added"
    vault.owner.remove_rule("domain", "bank.example")
    assert visit(vault, "https://my.bank.example/balance").verdict == "added"


@pytest.mark.parametrize("rule", ["{folder}/tax", "{folder}/tax/", "{folder}/t*", "*.CSV"])
def test_an_excluded_path_is_kept_out(vault, tmp_path, rule):
    (tmp_path / "tax").mkdir()
    (path := tmp_path / "tax" / "income.csv").write_text("a,b")
    (other := tmp_path / "notes.txt").write_text("harmless")
    vault.owner.add_rule("path", rule.format(folder=tmp_path))
    assert not vault.owner.save_file(path).ok
    assert vault.owner.save_file(other).ok


def test_a_rule_that_cannot_be_meant_is_an_error(vault):
    with pytest.raises(InvalidInput, match="not a domain"):
        vault.owner.add_rule("domain", "my bank")
    with pytest.raises(NotFound):
        vault.owner.remove_rule("app", "slack")


def test_clips_expire_counted_from_their_last_copy_and_nothing_else_does(vault, skip):
    copy(vault, "Stale quokka")
    for kept in ("Copied again", "https://example.com/saved", "Also shared"):
        copy(vault, kept)
    vault.save_text("Also shared", type="clipboard")
    visit(vault, "https://example.com/visited")
    note(vault, "n1", "A note")
    skip(31 * 24 * 60)
    copy(vault, "Copied again")
    assert expire(vault.database, vault.settings).items == 1
    assert len(everything(vault)) == 5
    assert not traces(vault, "quokka")


@pytest.mark.parametrize(("most", "left"), [(2, ["clip 3", "clip 2"]), (0, None)])
def test_clips_expire_by_count(vault, most, left):
    clips = [f"clip {number}" for number in range(4)]
    for number, text in enumerate(clips):
        copy(vault, text, at=ago(days=400 - number))
    with with_settings(vault, clipboard_max_count=most, clipboard_max_age_days=0) as limited:
        expire(limited.database, limited.settings)
    assert [item.content for item in everything(vault)] == (left or clips[::-1])


def test_history_expires_only_by_its_own_limit(vault):
    visit(vault, "https://example.com/old", "Ancient", at=ago(days=100))
    visit(vault, "https://example.com/both", at=ago(days=100))
    both = visit(vault, "https://example.com/both", at=ago(days=1))
    with with_settings(vault, history_max_age_days=90) as limited:
        expire(limited.database, limited.settings)
        assert visit(limited, "https://example.com/older", at=ago(days=200)).verdict == "forgotten"
    assert not found(vault, "ancient")
    assert vault.get(both.id).times_seen == 1


@pytest.mark.parametrize(
    ("rule", "app"),
    [
        ("Google Chrome", "Chrome"),
        ("Google Chrome.app", "Google-chrome"),
        ("com.google.Chrome", "Chrome"),
        ("Brave Browser", "Brave"),
        ("Firefox ESR", "Firefox"),
        ("Chromium Web Browser", "Chromium"),
        ("Visual Studio Code", "Code"),
    ],
)
def test_an_app_is_excluded_under_the_name_that_its_user_sees(vault, rule, app):
    copy(vault, "Before", app=app)
    assert vault.owner.preview_rule(vault.owner.add_rule("app", rule)).count == 1
    assert copy(vault, "After", app=app).verdict == "excluded"
    assert copy(vault, "Elsewhere", app="QR Code Browser").verdict == "added"


def test_a_site_without_a_dot_is_any_part_of_a_host(vault):
    for host in ("bank.example", "my.bank.co.example", "bank", "riverbank.example"):
        visit(vault, f"https://{host}/before")
    assert vault.owner.preview_rule(vault.owner.add_rule("domain", "Bank")).count == 3
    assert visit(vault, "https://my.bank.co.example/").verdict == "excluded"
    assert visit(vault, "https://riverbank.example/bank").verdict == "added"


@pytest.mark.parametrize("rule", ["{}/Impôts ", "{}/Impôts/ ", "{}/impo\u0302ts", "*.csv "])
def test_a_path_rule_that_was_stored_as_typed_holds_and_can_be_removed(vault, tmp_path, rule):
    (tmp_path / "Impôts").mkdir()
    (path := tmp_path / "Impôts" / "income.csv").write_text("a,b")
    with vault.database.write() as tx:
        controls.add_rule(tx.sql, Rule("path", rule.format(tmp_path)))
    assert not vault.owner.save_file(path).ok
    vault.owner.remove_rule(*vault.owner.rules()[0])
    assert vault.owner.save_file(path).ok


def test_spaces_around_a_path_stay_only_if_they_are_in_its_name(vault, tmp_path):
    (tmp_path / "odd ").mkdir()
    assert vault.owner.add_rule("path", f" {tmp_path}/tax ").value == f"{tmp_path}/tax"
    assert vault.owner.add_rule("path", f"{tmp_path}/odd ").value == f"{tmp_path}/odd "
