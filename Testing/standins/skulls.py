"""An invented cranium, collections of its variants, and landmark files as their programs write them."""

import json

import numpy as np

from inference_core.craniometry import LANDMARKS, MIDLINE

# Left, forward and up from between the ears, in millimetres.
_MIDLINE = {
    **{"g": (92, 35), "op": (-88, 28), "n": (90, 25), "op_n": (-88, 33), "ba": (2, -22), "en_ba": (0, -21)},
    **{"o": (-34, -26), "alv": (43, -35), "pr": (96, -44), "b": (12, 112), "l": (-78, 62)},
}
_LEFT = {
    **{
        "eu": (70, -15, 45),
        "zy": (65, 35, -2),
        "ra": (61, 5, 3),
        "ast": (55, -42, -2),
        "al": (12.5, 86, -18),
    },
    **{"foram": (15, -17, -25), "ecm": (32, 58, -42), "ns": (6, 90, -26), "zma": (47, 68, -25)},
    **{"zo": (27, 78, 0), "ftm": (52, 68, 26), "ft": (48, 72, 42), "po": (58, 0, 0), "ms": (52, -10, -29)},
    **{"d": (10.5, 80, 20), "ec": (49, 68, 16), "orb_d": (33, 76, 0), "orb_u": (29, 80, 34)},
}


def skull(scale=1.0):
    def place(name):
        if name in MIDLINE:
            return np.array([0, *_MIDLINE[name]])
        return np.array(_LEFT[name[:-2]]) * [1 if name.endswith("_l") else -1, 1, 1]

    return {name: scale * place(name) + [-20.25, 130.5, 410.75] for name in LANDMARKS}


def write_skulls(path, people, female_scale=0.95):
    """One row a landmark. The sexes differ in size, the two sites in breadth, and some points are missing."""
    rng, mean = np.random.default_rng(0), np.array(list(skull().values()))
    lines = ["id,sex,group,landmark,x,y,z"]
    for number in range(people):
        is_female, group = number % 2, number // 2 % 2
        stretch = rng.normal(1, 0.015, 3) * rng.normal(1, 0.02) * female_scale**is_female
        points = mean * stretch * [1 + 0.02 * group, 1, 1] + rng.normal(0, 1, mean.shape)
        lines += [
            f"S{number},{'MF'[is_female]},{'AB'[group]},{name},{x:.2f},{y:.2f},{z:.2f}"
            for name, (x, y, z) in zip(LANDMARKS, points, strict=True)
            if rng.random() > 0.005
        ]
    path.write_text("\n".join(lines))
    return path


def _cells(point, missing, separator=" "):
    return separator.join([missing] * 3 if point is None else map(str, point.tolist()))


def _nts(points):
    rows = [_cells(point, "9999") for point in points.values()]
    return ["'Exported landmarks", f"1 1L {3 * len(rows)} 1 9999 Dim=3", "skull", *rows]


def _pts(points):
    rows = [f"S{number:03} {_cells(point, '9999')}" for number, point in enumerate(points.values())]
    return ["Version 1.0", str(len(rows)), *rows]


def _checkpoint(points):
    rows = [
        f"{number},{name},{'Missing' if point is None else 'Point'},{_cells(point, '0', ',')}"
        for number, (name, point) in enumerate(points.items(), 1)
    ]
    return ["#,Name,Type,X,Y,Z", *rows]


def _morphologika(points):
    head = ["[individuals]", "1", "[landmarks]", str(len(points)), "[dimensions]", "3", "[names]", "skull"]
    return [*head, "[rawpoints]", "' skull", *(_cells(point, "9999") for point in points.values())]


def _markups(points):
    listed = [
        {"label": name, "position": [5, 5, 6], "positionStatus": "missing"}
        if point is None
        else {"label": name, "position": point.tolist()}
        for name, point in reversed(points.items())
    ]
    return [json.dumps({"markups": [{"type": "Fiducial", "controlPoints": listed}]})]


def _fcsv(points):
    rows = [
        f"{number},{_cells(point, '7.5', ',')},0,0,0,1,1,1,0,{name},,,{0 if point is None else 2},0"
        for number, (name, point) in enumerate(points.items(), 1)
    ]
    return ["# Markups fiducial file version = 5.12", "# CoordinateSystem = LPS", *rows]


WRITERS = {".nts": _nts, ".pts": _pts, ".csv": _checkpoint, ".txt": _morphologika}
WRITERS |= {".mrk.json": _markups, ".fcsv": _fcsv}


def write_landmarks(points, folder, suffix, name="skull"):
    """A missing point is None."""
    (path := folder / f"{name}{suffix}").write_bytes("\r\n".join(WRITERS[suffix](points)).encode())
    return path
