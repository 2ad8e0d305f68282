"""Draco's decoder, in a process of its own: it is native code, which a damaged file can crash."""

import pickle
import subprocess
import sys

import DracoPy
import numpy as np

SECONDS = 300

Decoded = tuple[np.ndarray, dict[int, np.ndarray]]  # faces [F, 3], and each attribute [V, C] by its id


def decoded(streams: list[bytes]) -> list[Decoded]:
    command = [sys.executable, "-P", __file__]
    try:
        done = subprocess.run(command, input=pickle.dumps(streams), capture_output=True, timeout=SECONDS, check=True)
    except subprocess.SubprocessError as error:
        raise ValueError("its Draco data is damaged") from error
    return pickle.loads(done.stdout)


def _decoded_here(stream: bytes) -> Decoded:
    mesh = DracoPy.decode(stream)
    return np.asarray(mesh.faces), {attribute["unique_id"]: attribute["data"] for attribute in mesh.attributes}


if __name__ == "__main__":
    pickle.dump([_decoded_here(stream) for stream in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
