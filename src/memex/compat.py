"""Old import paths. Whatever a release let programs import stays importable, through this table."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

# Under `memex`: a module that has gone, to its heir; or "module:name", to where that name is now.
MOVED = {
    "auth.keys:MAX_DAYS": "vault.grants",
    "cli.access": "cli.keys",
    "cli.approve": "cli.keys",
    "cli.rights": "cli.keys",
    "daemon.demo_pictures": "daemon.demo_vault",
    "daemon.quick_tunnel": "daemon.tunnel",
    "desktop.assistants.connection": "desktop.assistants",
    "desktop.clipboard.wayland_wire": "desktop.clipboard.wayland",
    "desktop.private": "private_files",
    "desktop.services.program:config_home": "desktop.folders",
    "desktop.services.program:permission_holder": "desktop.permissions",
    "doctor.salvage:Wreck": "doctor.salvage:DamagedVault",
    "doctor.sources:fix_for": "retired",
    "extract.cells": "extract.tables",
    "extract.formats.image": "extract.images",
    "extract.formats.pdf.annotations": "extract.formats.pdf.text_layer",
    "extract.formats.pdf.document": "extract.formats.pdf",
    "extract.formats.web_page": "extract.article",
    "extract.ocr.lines": "extract.ocr.layout",
    "extract.titles": "extract.draft",
    "http.address": "presence",
    "http.connectors.addresses:LOOPBACK_NAMES": "http.guards",
    "http.connectors.addresses:MCP_PATHS": "http.mounts",
    "http.connectors.redirects": "http.connectors.addresses",
    "http.handlers:ingest_short_text": "retired",
    "http.limits": "http.guards",
    "http.phone:PICKUP_PATH": "auth.phone",
    "http.phone:phone_address": "auth.phone",
    "http.schemas": "http.openapi",
    "http.shortcuts": "http.phone",
    "ingest.exclusions:in_domain": "filters",
    "ingest.exclusions:in_path": "filters",
    "ingest.exclusions:is_app": "filters",
    "ingest.exclusions:parse_domain": "filters",
    "ingest.file_offers:NAMELESS": "model",
    "ingest.file_offers:subtype_by_suffix": "model",
    "ingest.forgetting:Doomed": "ingest.forgetting:Selection",
    "ingest.forgetting:blank_for": "ingest.forgetting:gap_for",
    "ingest.forms:has_been_read": "retired",
    "ingest.identity:CARRIED_OVER": "model",
    "ingest.identity:identify": "ingest.forms",
    "ingest.identity:is_page": "retired",
    "ingest.merge": "ingest.forms",
    "ingest.scrub:storable": "text.display",
    "ingest.shared_commits": "retired",
    "ingest.sync.backlog": "ingest.sync.clipboard",
    "ingest.sync.files:has_left_its_item": "retired",
    "ingest.sync.files:sync_folder": "retired",
    "ingest.sync.history": "sources.history.profiles",
    "ingest.sync.notes": "sources.notes.find",
    "ingest.sync.report:Advance": "advance",
    "ingest.sync.report:Stopped": "advance",
    "ingest.sync.report:absent": "retired",
    "ingest.sync.report:cause_of": "errors",
    "ingest.sync.report:of_all": "retired",
    "ingest.sync.sources:is_on": "retired",
    "ingest.sync.whereabouts": "ingest.sync.files",
    "ingest.upkeep:CHORES": "ingest.upkeep:BACKFILLS",
    "ingest.upkeep:Chore": "ingest.upkeep:Backfill",
    "ingest.upkeep:do_chores": "ingest.upkeep:run_backfills",
    "ingest.upkeep:due_chores": "ingest.upkeep:due_backfills",
    "ingest.worker:Interrupted": "desktop.processes",
    "ingest.worker_handle": "ingest.worker",
    "links.documents": "links.reader",
    "links.shared_text": "text.shared_links",
    "links.tracking": "text.urls",
    "links.urls": "text.urls",
    "meaning.catalog": "meaning.files",
    "meaning.messages": "meaning.process",
    "meaning.relevance": "meaning.service",
    "net.reply": "net.client",
    "privacy.findings": "privacy.scan",
    "search.candidates": "store.index.candidates",
    "search.concepts": "store.index.concepts",
    "search.engine:Hit": "model",
    "search.engine:Passage": "model",
    "search.hints": "search.query",
    "search.pieces": "store.index.spelling",
    "search.query:Phrase": "store.index.concepts",
    "search.query:Query": "store.index.concepts",
    "search.query:QueryWord": "store.index.concepts",
    "search.scoring": "store.index.scoring",
    "search.spelling": "store.index.spelling",
    "search.timeline:Entry": "model",
    "search.timeline:Session": "model",
    "search.timeline:Timeline": "model",
    "settings:SOURCE_SWITCHES": "retired",
    "sources.files.origin": "sources.files.folders",
    "sources.history.cursor": "sources.history.visits",
    "sources.history.families": "sources.history.visits",
    "sources.history.profiles:NAME": "retired:HISTORY_NAME",
    "sources.history.profiles:sync_history": "retired",
    "sources.notes.database": "sources.notes.apple",
    "sources.notes.find:NAME": "retired:NOTES_NAME",
    "sources.notes.find:sync_notes": "retired",
    "sources.notes.listing": "sources.notes.apple",
    "sources.notes.protobuf": "sources.notes.body",
    "sources.notes.scripted": "sources.notes.apple",
    "sources.notes.table": "sources.notes.body",
    "store.access:newest": "retired:newest_accesses",
    "store.assets:sync_folder": "private_files",
    "store.assets:write_private": "private_files",
    "store.controls:Blank": "store.controls:Gap",
    "store.controls:Rule": "model",
    "store.controls:RuleKind": "model",
    "store.controls:add_blank": "store.controls:add_gap",
    "store.controls:blanks": "store.controls:gaps",
    "store.database:FILE_NAME": "store.opening",
    "store.failures": "store.opening",
    "store.index.postings:key_of": "store.index.terms",
    "store.index.postings:standing": "store.listing",
    "store.index.spelling:is_everyday": "retired:is_everyday",
    "store.index.terms:facets_of": "filters",
    "store.index.terms:time_facets": "filters",
    "store.index:PASSAGE_COUNT": "store.index.writer",
    "store.index:TERM_COUNT": "store.index.sweeping",
    "store.integrity:UntouchedDatabase": "store.opening",
    "store.integrity:rows_disagree": "store.integrity:is_damaged",
    "store.keys": "auth.key_table",
    "store.listing:condition": "retired",
    "store.listing:matching": "filters",
    "store.listing:places": "retired",
    "store.oauth": "auth.oauth_table",
    "store.opening:Patience": "store.opening:BusyHandler",
    "store.opening:comes_from_damage": "retired",
    "store.postings": "store.index.postings",
    "store.presence": "presence",
    "store.salvage": "doctor.salvage",
    "store.terms": "store.index.terms",
    "store.vocabulary": "store.index.vocabulary",
    "store.wreck": "doctor.salvage",
    "text.stopwords": "text.languages",
    "text.times.durations": "text.times.filters",
    "text.times.instants": "text.times.periods",
    "text.urls:Link": "text.shared_links",
    "text.urls:split_link": "text.shared_links",
    "vault.access_log": "store.access",
    "vault.changing": "vault.vault",
    "vault.connections": "auth.connections",
    "vault.connections.approvals": "auth.approvals",
    "vault.connections.clients": "auth.clients",
    "vault.connections.tokens": "auth.tokens",
    "vault.doctor": "doctor",
    "vault.doctor.examination": "doctor.examination",
    "vault.doctor.findings": "doctor.findings",
    "vault.doctor.running": "doctor.examination",
    "vault.doctor.self_test": "doctor.self_test",
    "vault.doctor.sources": "doctor.sources",
    "vault.doctor.storage": "doctor.examination",
    "vault.keys": "auth.keys",
    "vault.meaning:Lookup": "vault.lookup",
    "vault.meaning:Progress": "advance",
    "vault.meaning:gaps": "vault.lookup",
    "vault.meaning:trouble_with_model": "vault.lookup",
    "vault.reading": "vault.vault",
    "vault.sign_in": "auth.sign_in",
    "vault.vault:Changing": "vault.vault:Vault",
    "vault.vault:Reading": "vault.vault:Vault",
    "vault.vault:View": "vault.vault:Vault",
    "vault.view": "vault.vault",
    "web.session": "web.guard",
}
_LOST_NAMES = {f"memex.{old.partition(':')[0]}" for old in MOVED if ":" in old}


def _moved_name(module: str, name: str) -> Any:
    if not (place := MOVED.get(f"{module.removeprefix('memex.')}:{name}")):
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    heir, _, new_name = place.partition(":")
    return getattr(import_module(f"memex.{heir}"), new_name or name)


class _WithOldNames(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = lambda name: _moved_name(module.__name__, name)
        super().exec_module(module)


class _Alias(SourceFileLoader):
    """The old path gives the heir itself, so that setting one of its names has an effect."""

    def exec_module(self, module: ModuleType) -> None:
        heir = import_module(self.path)
        if hasattr(module, "__path__"):  # A package stays one, or its modules could not be found.
            vars(module)["__getattr__"] = lambda name: getattr(heir, name)
        else:
            sys.modules[self.name] = heir


class OldPaths:
    """A finder for `sys.meta_path`."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.startswith("memex.") and (old := name.removeprefix("memex.")) in MOVED:
            is_package = any(other.startswith(f"{old}.") for other in MOVED)
            return ModuleSpec(name, _Alias(name, f"memex.{MOVED[old]}"), is_package=is_package)
        if name in _LOST_NAMES and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _WithOldNames(name, spec.origin)
            return spec
        return None
