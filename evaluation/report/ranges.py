"""The working range, in words and tables."""

from collections.abc import Iterator

from ...distortions import DISTORTIONS
from ..chart import Table
from ..gate.profiles import KEPT_SHARE, Edge, Profile, Span
from ..phrases import listed
from .overview import Overview


def mark_sentence(overview: Overview, profile: Profile) -> str:
    if profile.named_recall:
        what = "faces" if overview.results.labelled else "agreed faces"
        return f"The levels at which it surely finds {100 * profile.named_recall:g}% of the {what}."
    if not overview.results.labelled:
        return f"The levels at which it surely keeps {KEPT_SHARE:.0%} of the agreed faces."
    clean = f"its clean recall of {profile.clean_recall:.1%}"
    return f"The levels at which it surely keeps {KEPT_SHARE:.0%} of {clean}."


def height_sentence(profile: Profile) -> str:
    if profile.smallest_face is None:
        return "The least face height cannot be told without labels."
    share, sure, likely = f"{profile.mark:.1%} of the faces", profile.least_face, profile.likely_face
    if likely is None:
        return f"At no face height does it find {share}."
    if sure is None:
        sentence = f"On clean images it may find {share} from {likely} px tall; more images would tell."
    else:
        perhaps = "" if likely == sure else f", and perhaps from {likely} px"
        sentence = f"On clean images it surely finds {share} from {sure} px tall{perhaps}."
    return sentence + (" No smaller face was tested." if likely == profile.smallest_face else "")


def limits_sentence(overview: Overview, profile: Profile) -> str:
    tested = {"clean", *(span.distortion for span in profile.spans)}
    untested = [*(name for name in overview.distortions | DISTORTIONS if name not in tested)]
    sentence = "It holds with 95% confidence, for images like these and for one distortion at a time."
    if overview.results.quick:
        sentence += " A quick run has few images at each level, so a full one can show a wider range."
    return f"{sentence} Not tested: {listed([*untested, 'the levels between the steps'], 20)}."


def span_text(overview: Overview, span: Span) -> str:
    if span.low is None or span.high is None:
        return "too few images to tell" if any(map(_is_in_doubt, _edges(overview, span))) else "none"
    low, high = (overview.wording.level(span.distortion, level) for level in (span.low, span.high))
    return f"only {low}" if span.low == span.high else f"{low} to {high}"


def beyond_text(overview: Overview, span: Span) -> str:
    def words(edge: Edge) -> Iterator[str]:
        def text(level: float) -> str:
            return overview.wording.level(span.distortion, level)

        if edge.likely is not None and _is_in_doubt(edge):
            yield f"perhaps to {text(edge.likely)}"
        if edge.fails is not None:
            yield f"short at {text(edge.fails)}"
        elif edge.likely is not None:
            yield f"not tested past {text(edge.likely)}"

    return "; ".join(dict.fromkeys(", ".join(words(edge)) for edge in span.edges))


BEYOND_NOTE = (
    'Up to a level marked "perhaps", it meets the mark on these images, but they are too few to be sure. '
    'At one marked "short", it misses the mark on them.'
)


def range_table(overview: Overview) -> Table:
    rows = []
    for profile in overview.results.profiles:
        for span in profile.spans:
            rows.append(
                [
                    profile.detector,
                    span.distortion,
                    span.low,
                    span.high,
                    overview.distortions[span.distortion].unit,
                    profile.mark,
                    profile.clean_recall,
                    profile.least_face,
                    beyond_text(overview, span),
                ]
            )
    columns = [
        "detector",
        "distortion",
        "from",
        "to",
        "unit",
        "recall",
        "clean_recall",
        "least_face_px",
        "beyond",
    ]
    return Table("range", "", columns, rows)


def range_grid(overview: Overview, most_detectors: int) -> Table:
    """For the terminal. Several detectors get a column each, so that it grows no longer."""
    profiles = overview.results.profiles[:most_detectors]
    if not profiles:
        return Table("range", "", [], [])
    if len(profiles) == 1:
        [profile] = profiles
        rows = [
            [span.distortion, span_text(overview, span), beyond_text(overview, span)]
            for span in profile.spans
        ]
        note = f"{mark_sentence(overview, profile)} {height_sentence(profile)} {BEYOND_NOTE}"
        columns = ["Distortion", "Surely works", "Beyond that"]
        return Table("range", f"Working range of {profile.detector}", columns, rows, note)
    texts = [{span.distortion: span_text(overview, span) for span in one.spans} for one in profiles]
    rows = [
        ["recall kept", *(f"{one.mark:.1%}" for one in profiles)],
        [
            "face height",
            *(None if one.least_face is None else f"from {one.least_face} px" for one in profiles),
        ],
        *([name, *(own.get(name) for own in texts)] for name in overview.plotted),
    ]
    note = "Each detector surely keeps that recall over these levels. The report says what lies beyond them."
    return Table("range", "Working range", ["", *(one.detector for one in profiles)], rows, note)


def _edges(overview: Overview, span: Span) -> list[Edge]:
    """Without those that only reach the clean image."""
    distortion = overview.distortions[span.distortion]
    return [edge for edge in span.edges if edge.likely is None or not distortion.is_identity(edge.likely)]


def _is_in_doubt(edge: Edge) -> bool:
    return edge.likely != edge.sure
