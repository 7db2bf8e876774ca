"""The fields of an upload that ask who spoke. Those for known voices are OpenAI's."""

import base64
import io
import re

from starlette.datastructures import FormData

from asrhmm.errors import InputError
from asrhmm.server.engine import Engine
from asrhmm.server.uploads import listed
from asrhmm.speakers.diarizer import bundled_diarizer
from asrhmm.speakers.options import SpeakerOptions

_DATA_URL = re.compile(r"data:[^,]{0,200};base64,", re.IGNORECASE)


async def requested_speakers(
    engine: Engine, form: FormData, default: str | None = None
) -> SpeakerOptions | None:
    """`default` stands for an absent `speakers` field. None if no labels are wanted."""
    count = str(form.get("speakers") or "") or default
    names, urls = listed(form, "known_speaker_names"), listed(form, "known_speaker_references")
    if len(names) != len(urls):
        raise InputError("give one of known_speaker_references for each of known_speaker_names")
    if count is None and not names:
        return None
    if len(names) > engine.limits.voices:
        raise InputError(f"more than {engine.limits.voices} known speakers")

    def enrol() -> SpeakerOptions:
        samples = [(name, _sample(name, url)) for name, url in zip(names, urls, strict=True)]
        return bundled_diarizer().options(count, samples)

    return await engine.chore(enrol)


def _sample(name: str, url: str) -> io.BytesIO:
    """Only data in the URL itself is taken: nothing is fetched."""
    try:
        if prefix := _DATA_URL.match(url):
            return io.BytesIO(base64.b64decode(url[prefix.end() :]))
    except ValueError:
        pass
    raise InputError(f"{name}: its reference must be a data URL, as in data:audio/wav;base64,...")
