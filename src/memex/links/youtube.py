"""A YouTube video: its title, channel, description and transcript."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode
from xml.etree.ElementTree import ParseError

import requests
import youtube_transcript_api as transcripts
from youtube_transcript_api._settings import INNERTUBE_CONTEXT

from memex.errors import Unreadable
from memex.links.replies import list_at, object_at, parse_object, text_at
from memex.model import Extracted, Json, Mark
from memex.net import Net
from memex.net.requests_session import guarded_session
from memex.text.transcripts import timed_text

_PLAYER = "https://www.youtube.com/youtubei/v1/player"
_NO_CAPTIONS = "The video has no transcript."
_UNEXPECTED = "YouTube gave no transcript that can be read."
_REASONS: dict[type[Exception], str] = {
    transcripts.TranscriptsDisabled: _NO_CAPTIONS,
    transcripts.VideoUnavailable: "The video is unavailable.",
    transcripts.VideoUnplayable: "The video cannot be played: it may be private or not yet live.",
    transcripts.AgeRestricted: "The video is age-restricted and needs a login.",
    transcripts.RequestBlocked: "YouTube asks for a login to rule out a bot.",
    transcripts.IpBlocked: "YouTube asks for a captcha.",
    transcripts.PoTokenRequired: "YouTube gives this transcript only to its own player.",
    transcripts.FailedToCreateConsentCookie: "YouTube asks for consent to cookies first.",
}
# The library indexes into replies unchecked, so a changed shape raises the built-in errors.
_LIBRARY_ERRORS = (
    transcripts.YouTubeTranscriptApiException,
    ParseError,
    AttributeError,
    LookupError,
    TypeError,
    ValueError,
)


@dataclass
class _Video:
    player: Json = field(default_factory=dict)
    transcript: transcripts.FetchedTranscript | None = None
    trouble: str | None = None


def read_video(video_id: str, net: Net) -> Extracted:
    video = _fetch(video_id, net)
    details = object_at(video.player, "videoDetails")
    title, channel = text_at(details, "title"), text_at(details, "author")
    if not title:
        title, channel = _embed_details(video_id, net)
    if not title and not video.transcript:
        raise Unreadable(video.trouble or _UNEXPECTED)

    cues = ((int(cue.start), cue.text) for cue in video.transcript or ())
    text, marks = timed_text(f"{title}\n{channel}".strip(), cues)
    if description := text_at(details, "shortDescription"):
        if marks:
            marks.append(Mark(len(text) + 2, seconds=0))
        text += f"\n\n{description}"
    length = text_at(details, "lengthSeconds")
    metadata = {
        "site": "YouTube",
        "author": channel,
        "durationSeconds": int(length) if length.isdecimal() else None,
        "language": video.transcript and video.transcript.language_code,
    }
    return Extracted(
        text,
        "video",
        title=title or None,
        summary=description.partition("\n")[0] or None,
        marks=marks,
        metadata={key: value for key, value in metadata.items() if value},
        status="partial" if video.trouble else "ready",
        reason=video.trouble,
    )


def _fetch(video_id: str, net: Net) -> _Video:
    video = _Video()

    def keep_player(response: requests.Response, **_: Any) -> None:
        # The library takes only the captions from this reply, which also has the title.
        if response.request.method == "POST":
            video.player = parse_object(response.content)

    with guarded_session(net) as session:
        session.hooks["response"].append(keep_player)
        try:
            if tracks := _list_tracks(video_id, session):
                video.transcript = _best_track(tracks, video.player).fetch()
            if not video.transcript:
                video.trouble = _NO_CAPTIONS
        except Unreadable as error:
            video.trouble = f"The transcript cannot be fetched. {error}"
        except _LIBRARY_ERRORS as error:
            video.trouble = _REASONS.get(type(error), _UNEXPECTED)
    return video


def _list_tracks(video_id: str, session: requests.Session) -> list[transcripts.Transcript]:
    try:
        return list(transcripts.YouTubeTranscriptApi(http_client=session).list(video_id))
    except transcripts.FailedToCreateConsentCookie:
        # Memex sends no cookie. The library only wanted the page for a key, which is optional.
        with suppress(Unreadable):
            reply = session.post(_PLAYER, json={"context": INNERTUBE_CONTEXT, "videoId": video_id})
            player = parse_object(reply.content)
            if text_at(object_at(player, "playabilityStatus"), "status") == "OK":
                captions = object_at(player, "captions", "playerCaptionsTracklistRenderer")
                listed: Json = {"captionTracks": []} | captions
                return list(transcripts.TranscriptList.build(session, video_id, listed))
        raise


def _best_track(tracks: list[transcripts.Transcript], player: Json) -> transcripts.Transcript:
    """The spoken language first, since that is what the user heard; then written over automatic."""
    automatic = [track.language_code for track in tracks if track.is_generated]
    default = _default_language(player)
    # Automatic captions are in the spoken language, but a dubbed video has several.
    spoken = automatic if len(automatic) == 1 else []
    preferred = [_base(code) for code in (*spoken, default, "en", *automatic)]

    def rank(track: transcripts.Transcript) -> tuple[int, bool]:
        language = _base(track.language_code)
        place = preferred.index(language) if language in preferred else len(preferred)
        return place, track.is_generated

    return min(tracks, key=rank)


def _default_language(player: Json) -> str:
    captions = object_at(player, "captions", "playerCaptionsTracklistRenderer")
    audio = dict(enumerate(list_at(captions, "audioTracks")))
    tracks = dict(enumerate(list_at(captions, "captionTracks")))
    playing = object_at(audio.get(captions.get("defaultAudioTrackIndex", 0)))
    return text_at(tracks.get(playing.get("defaultCaptionTrackIndex", -1)), "languageCode")


def _base(language_code: str) -> str:
    return language_code.partition("-")[0].lower()


def _embed_details(video_id: str, net: Net) -> tuple[str, str]:
    query = urlencode({"format": "json", "url": f"https://www.youtube.com/watch?v={video_id}"})
    try:
        embed = parse_object(net.fetch(f"https://www.youtube.com/oembed?{query}"))
    except Unreadable:
        return "", ""
    return text_at(embed, "title"), text_at(embed, "author_name")
