"""A method's colour, which follows its name and not its place in a figure."""

import hashlib
import itertools
from collections.abc import Iterable, Mapping

import numpy as np

# The first eight are Okabe and Ito's, which stay apart under colour blindness.
_OF_BONUSES = {
    "viewx": "#0072B2",
    "ride": "#D55E00",
    "ride-simclr": "#009E73",
    "ec-simclr": "#CC79A7",
    "noveld": "#E69F00",
    "e3b": "#56B4E9",
    "count": "#000000",
    "none": "#999999",
    "ride-minagg": "#7A3B00",
    "rnd": "#7B2FBE",
    "icm": "#E6194B",
    "cbet": "#8DB600",
    "made": "#1B1B8F",
    "ec": "#F032E6",
    "viewx-r1": "#FF8F80",
    "viewx-r2": "#14591D",
    "viewx-r3": "#A98BFF",
    "viewx-location": "#800040",
    "viewx-learned": "#2FD6B5",
    "viewx-events": "#00A0FF",
    "made-tabular": "#5F6F9F",
    "e3b-rnd": "#006B6B",
    "etd": "#FF3C00",
    "deir": "#00D400",
    "ngu": "#C9A080",
    "re3": "#6B6B00",
    "disagreement": "#40203A",
    "vcse": "#C8C832",
    "noveld-counts": "#A86A00",
    "diayn": "#FF64C8",
}
_OF_OTHERS = (
    *("#4363D8", "#B22222", "#3CB44B", "#FF7F2A", "#A0409A", "#1A9FB0"),
    *("#8A7A1E", "#FF5FA8", "#4D4D5E", "#D4C41A", "#B98A6A", "#4B0FE0"),
)
# For a figure that has used those up. None is too pale for white paper.
_SPARE = [
    "#{:02X}{:02X}{:02X}".format(*rgb) for rgb in itertools.product(range(0, 256, 25), repeat=3) if sum(rgb) < 560
]
_APART, _ALIKE = 70, 30


def _distances(colours: Iterable[str], taken: Iterable[str]) -> np.ndarray:
    """From each colour to the nearest that is taken, in RGB."""
    one, other = (np.array([list(bytes.fromhex(c[1:])) for c in each]).reshape(-1, 3) for each in (colours, taken))
    return np.linalg.norm(one[:, None] - other, axis=-1).min(1, initial=np.inf)


def _free(name: str, taken: Iterable[str]) -> str:
    liked = sorted(_OF_OTHERS, key=lambda colour: hashlib.sha256(f"{name}{colour}".encode(errors="replace")).digest())
    apart = np.flatnonzero(_distances(liked, taken := list(taken)) >= _APART)
    return liked[apart[0]] if len(apart) else _SPARE[int(_distances(_SPARE, taken).argmax())]


def colours_of(names: Iterable[str]) -> dict[str, str]:
    """Each of our bonuses has its own. Any other name has a favourite, unless that is too near another's here."""
    names = sorted(set(names))
    colours = {name: _OF_BONUSES[name] for name in names if name in _OF_BONUSES}
    for name in names:
        colours[name] = colours.get(name) or _free(name, colours.values())
    return colours


def told_apart(wanted: Mapping[str, str]) -> dict[str, str]:
    """The colours of the labels in one figure. Where two runs want the same, the first label in order keeps it."""
    kept: dict[str, str] = {}
    for label in sorted(wanted, key=lambda label: (wanted[label] not in _OF_BONUSES.values(), label)):
        if _distances([wanted[label]], kept.values())[0] >= _ALIKE:
            kept[label] = wanted[label]
    for label in sorted(wanted.keys() - kept.keys()):
        kept[label] = _free(label, kept.values())
    return kept
