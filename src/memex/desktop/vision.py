"""Apple's Vision framework: the text in an image, and labels for what it shows."""

from typing import Any, NamedTuple

from memex.errors import TryLater

_ACCURATE, _FAST = 0, 1


class Observation(NamedTuple):
    """A line of text. Its box is in fractions of the image, from the bottom left."""

    text: str
    confidence: float
    x: float
    y: float
    width: float
    height: float
    # How much higher its top right corner is than its top left one.
    rise: float


def recognise_text(png: bytes, *, fast: bool = False) -> list[Observation]:
    import objc
    import Vision

    with objc.autorelease_pool():
        request = Vision.VNRecognizeTextRequest.alloc().init()
        request.setRecognitionLevel_(_FAST if fast else _ACCURATE)
        request.setUsesLanguageCorrection_(True)
        if hasattr(request, "setAutomaticallyDetectsLanguage_"):  # From macOS 13.
            request.setAutomaticallyDetectsLanguage_(True)
        return [
            _observation(result, candidate)
            for result in _perform(request, png)
            for candidate in result.topCandidates_(1)
        ]


def classify(png: bytes) -> dict[str, float]:
    """Vision's confidence in each label that it knows."""
    import objc
    import Vision

    with objc.autorelease_pool():
        results = _perform(Vision.VNClassifyImageRequest.alloc().init(), png)
        return {str(each.identifier()): float(each.confidence()) for each in results}


def _observation(result: Any, candidate: Any) -> Observation:
    box = result.boundingBox()
    return Observation(
        str(candidate.string()),
        float(candidate.confidence()),
        box.origin.x,
        box.origin.y,
        box.size.width,
        box.size.height,
        result.topRight().y - result.topLeft().y,
    )


def _perform(request: Any, png: bytes) -> list[Any]:
    import Foundation
    import Vision

    # From memory, so that no copy with the secrets still in it is written to disk.
    data = Foundation.NSData.dataWithBytes_length_(png, len(png))
    # The options must be None: an empty dict raises.
    handler = Vision.VNImageRequestHandler.alloc().initWithData_options_(data, None)
    outcome = handler.performRequests_error_([request], None)
    succeeded, error = outcome if isinstance(outcome, tuple) else (outcome, None)
    if not succeeded:
        # The picture has been decoded already, so the fault is the system's.
        cause = f"{error.domain()} {error.code()}" if error else "no error given"
        raise TryLater(f"Apple Vision failed ({cause})")
    return list(request.results() or ())
