"""The ARFF format, dense and sparse."""

import re
from typing import Any

import numpy as np
from scipy import sparse

_ATTRIBUTE = re.compile(r"(?im)^@attribute\s+('(?:\\.|[^'\\])*'|[^\s{]+)\s*(.*)")


def parse_arff(text: str) -> tuple[list[str], dict[int, list[str]], Any]:
    header, body = re.split(r"(?im)^@data\s*$", text)
    names, levels = [], {}
    for j, (name, kind) in enumerate(_ATTRIBUTE.findall(header)):
        names.append(re.sub(r"\\(.)", r"\1", name[1:-1]) if name[0] == "'" else name)
        if kind[0] == "{":
            levels[j] = kind.strip()[1:-1].split(",")
    lines = [line for line in body.splitlines() if line.strip()]
    if lines[0][0] != "{":
        codes = {j: {v: i for i, v in enumerate(each)}.__getitem__ for j, each in levels.items()}
        return names, levels, np.loadtxt(lines, delimiter=",", converters=codes)
    pairs = np.array(re.sub("[{},]", " ", body).split(), dtype=np.int32)
    ends = np.cumsum([0] + [line.count(" ") for line in lines], dtype=np.int32)
    shape = len(lines), len(names)
    return names, levels, sparse.csr_array((pairs[1::2] * 1.0, pairs[::2].copy(), ends), shape)
