"""What a file's name says about it."""

import re
import unicodedata
from collections.abc import Collection

_PARTIAL_ENDINGS = (
    ".crdownload", ".crswap", ".part", ".partial", ".download", ".opdownload", ".filepart",
    ".tmp", ".aria2", ".!qb", ".!ut",
)  # fmt: skip
_IMAGE_ENDINGS = (
    ".png", ".jpg", ".jpeg", ".webp", ".heic", ".heif", ".avif", ".tif", ".tiff", ".bmp", ".gif",
)  # fmt: skip
# Folders that macOS shows as one file.
_BUNDLE_ENDINGS = (
    ".app", ".framework", ".bundle", ".pkg", ".xcodeproj", ".photoslibrary", ".pages", ".numbers",
    ".key", ".rtfd",
)  # fmt: skip
_SYSTEM_FILES = frozenset({"desktop.ini", "thumbs.db", "icon\r", "__macosx"})
_PROJECT_FILES = frozenset(
    {
        ".git", ".hg", ".svn", "node_modules", "package.json", "pyproject.toml", "setup.py",
        "pyvenv.cfg", "cargo.toml", "go.mod", "pom.xml", "build.gradle", "cmakelists.txt",
        "makefile", "configure", "meson.build", "gemfile", "composer.json", "package.swift",
    }
)  # fmt: skip


def _fold(name: str) -> str:
    """macOS stores accents decomposed, and puts no-break spaces in its screenshots' names."""
    return unicodedata.normalize("NFKC", name).casefold().replace("’", "'")


_SCREENSHOT_WORDS = (
    r"screen[ _-]?(shot|capture|grab)", "cleanshot", r"scr-\d", "flameshot", "swappy", "satty-",
    r"captur[ae]s? (de |d')(pantalla|tela|ecrã|écran)", "captur[ăi] de ecran", "bildschirmfoto",
    "schermat[ae]", "schermaf(beelding|druk)", "skärm(av)?bild", "skjermbilde", "skærmbillede",
    "näyttökuv", "kuvakaappau", "zrzuty? ekranu", "sním(ek|ky|ka) obrazovky", "képernyő(kép|fotó)",
    "snimk[ae] zaslona", "ekran (resmi|görüntü)", "сним(ок|ки) экрана", "знім(ок|ки) екрана",
    "στιγμιότυπ", "צילו(ם|מי) מסך", "لقط(ة|ات) (ال)?شاشة", "ảnh (chụp )?màn hình",
    "(tangkapan|jepretan|cuplikan) layar", "ภาพ(ถ่าย)?หน้าจอ", "स्क्रीनशॉट", "スクリーンショット",
    "스크린샷", "截屏", "(屏幕|螢幕)?(截图|截圖)", "屏幕快照", "螢幕(快照|擷圖|擷取)",
)  # fmt: skip
_SCREENSHOT_WORD = re.compile("|".join(map(_fold, _SCREENSHOT_WORDS)))
# In any other language: a few words, the date and the time. Messengers' photos are JPEGs.
_DATED_CAPTURE = re.compile(
    r"(?!whatsapp|photo|image|scan)\D{2,40} \d{4}-\d\d-\d\d\D{1,12}\d\d?[.-]\d\d[.-]\d\d"
    r"\D{0,8}(\(?\d\d?\)?)?\.png"
)
_TOOL_ENDINGS = ("_grim.png", "_scrot.png", "_hyprshot.png")


def is_hidden(name: str) -> bool:
    """Dot files, editors' locks and backups, and what systems leave in folders."""
    return (
        name.startswith((".", "~$"))
        or name.endswith(("~", ":Zone.Identifier"))
        or name.lower() in _SYSTEM_FILES
    )


def is_partial(name: str) -> bool:
    return name.lower().endswith(_PARTIAL_ENDINGS)


def awaits_partial(name: str, size: int, partials: Collection[str]) -> bool:
    """Is this the final name of a download that is still running?"""
    if size:
        return f"{name}.aria2" in partials
    # Firefox puts random letters after the first dot: report.pdf, report.x3Fq9_aZ.pdf.part.
    stem, _, ending = name.partition(".")
    pattern = re.compile(rf"{re.escape(stem)}(\.[\w-]+)?\.?{re.escape(ending)}\.[^.]+")
    return any(map(pattern.fullmatch, partials))


def is_utf8(name: str) -> bool:
    """The event backend fails on any other name, even when such a file is only opened."""
    return name.encode(errors="replace").decode() == name


def is_image(name: str) -> bool:
    return name.lower().endswith(_IMAGE_ENDINGS)


def is_bundle(name: str) -> bool:
    return name.lower().endswith(_BUNDLE_ENDINGS)


def marks_project(name: str) -> bool:
    return name.lower() in _PROJECT_FILES


def is_screenshot_name(name: str) -> bool:
    name = _fold(name)
    return bool(
        _SCREENSHOT_WORD.search(name)
        or _DATED_CAPTURE.fullmatch(name)
        or name.endswith(_TOOL_ENDINGS)
    )


def is_screenshot_folder_name(name: str) -> bool:
    """The word alone, in the plural: not a screenshot, nor "Screenshots of the old flat"."""
    name = _fold(name)
    word = _SCREENSHOT_WORD.match(name)
    return word is not None and re.fullmatch(r"\w{0,4}( οθόνησ)?", name[word.end() :]) is not None
