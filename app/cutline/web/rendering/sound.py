"""The sound check's tone, and players that count in place of the browser's own."""

import base64
import io
import itertools
import re
import wave
from collections.abc import Callable
from functools import cache

import numpy as np
from markupsafe import Markup

_RATE = 8000
_NOTES_HZ = (440, 554, 659)
_NOTE_SECONDS = 0.5
_OWN_PLAYER = re.compile(
    r'<(audio|video) [^>]*?src="[^"]*/([0-9a-f]{64})"[^>]*>.*?</\1>', re.DOTALL
)


@cache
def tone_url() -> str:
    """Three rising notes, about as loud as speech. Each fades in and out, so that none clicks."""
    time = np.arange(int(_RATE * _NOTE_SECONDS)) / _RATE
    swell = 0.25 * np.sqrt(np.sin(np.pi * time / _NOTE_SECONDS))
    sound = np.concatenate([swell * np.sin(2 * np.pi * hz * time) for hz in _NOTES_HZ])
    stored = io.BytesIO()
    with wave.open(stored, "wb") as file:
        file.setparams((1, 2, _RATE, 0, "NONE", ""))
        file.writeframes((sound * 2**15).astype(np.int16).tobytes())
    return "data:audio/wav;base64," + base64.b64encode(stored.getvalue()).decode()


def with_players(html: Markup, player: Callable[[str, str, int], Markup]) -> Markup:
    """`player` is given each recording's tag, its digest and its number on the page."""
    numbers = itertools.count(1)
    return Markup(_OWN_PLAYER.sub(lambda found: player(found[1], found[2], next(numbers)), html))
