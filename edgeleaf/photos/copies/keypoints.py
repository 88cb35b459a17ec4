"""Keypoints: blobs that can be found again after a turn, a mirror, a zoom or a crop."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edgeleaf.photos.copies.nearest import nearest, unit_bytes

MOST = 64
SHRINK = 1.5
SLACK = 0.8  # a peak need only nearly beat the scales beside it
EDGE = 0.1
CENTRAL = 4
SCALES = 1.0 * 1.4 ** np.arange(6)  # of the blur, in pixels of the shrunk picture
RINGS = np.array([1.6, 3.1, 4.7, 6.5])  # around a keypoint, in units of its scale
ANGLES = 16
HARMONICS = np.arange(5)
MIN_AGREEING = 4
_CIRCLE = np.exp(2j * np.pi * np.arange(ANGLES) / ANGLES)
_PATCH = (RINGS[:, None] * _CIRCLE).ravel().astype(np.complex64)
_FOURIER = (_CIRCLE.conj()[:, None] ** HARMONICS * (0.6 + 0.5 * HARMONICS)).astype(np.complex64)
_REAL = len(RINGS) * len(HARMONICS)


@dataclass(frozen=True, slots=True)
class Keypoints:
    places: NDArray[np.complex64]  # x + iy
    frames: NDArray[np.complex64]  # size and direction
    descriptors: NDArray[np.int8]  # the surroundings, seen from that frame; a mirror negates the second part


def find_keypoints(shade: NDArray[np.float32]) -> Keypoints:
    small = cv2.resize(shade, None, fx=1 / SHRINK, fy=1 / SHRINK, interpolation=cv2.INTER_AREA)
    levels = np.stack([cv2.GaussianBlur(small, (0, 0), scale) for scale in SCALES])
    height, width = small.shape
    strength = np.stack(
        [_blobness(level) * float(scale) ** 4 for level, scale in zip(levels, SCALES, strict=True)]
    )
    around = np.stack([cv2.dilate(each, np.ones((3, 3), np.uint8)) for each in strength])
    peaks = (strength >= around) & (strength > 1e-6)
    peaks[:, :3] = peaks[:, -3:] = peaks[:, :, :3] = peaks[:, :, -3:] = False
    peaks[1:] &= strength[1:] >= SLACK * around[:-1]
    peaks[:-1] &= strength[:-1] >= SLACK * around[1:]
    at = np.flatnonzero(peaks)
    flat = strength.ravel()
    _, y, x = np.unravel_index(at, strength.shape)
    # A crop keeps the middle, where a leaf is often plainer than the soil and weeds around it.
    central = np.exp(-CENTRAL * ((2 * x / width - 1) ** 2 + (2 * y / height - 1) ** 2))
    at = at[np.argsort(-flat[at] * central, kind="stable")[:MOST]]
    if not len(at):
        nothing = np.zeros(0, np.complex64)
        return Keypoints(nothing, nothing, np.zeros((0, 2 * _REAL - len(RINGS)), np.int8))
    level, y, x = np.unravel_index(at, strength.shape)
    places = x + _between(flat, at, 1) + 1j * (y + _between(flat, at, width))

    points = places[:, None] + SCALES[level, None] * _PATCH
    rows = points.imag.clip(0, height - 1) + height * level[:, None]
    columns = points.real.clip(0, width - 1)
    patches = cv2.remap(
        levels.reshape(-1, width), columns.astype(np.float32), rows.astype(np.float32), cv2.INTER_LINEAR
    )
    waves = (patches - patches.mean(1, keepdims=True)).reshape(-1, ANGLES) @ _FOURIER
    waves = waves.reshape(len(at), len(RINGS), -1)
    turn = np.exp(1j * np.angle(waves[:, :, 1].sum(1)))
    waves *= turn.conj()[:, None, None] ** HARMONICS
    parts = waves.real.reshape(len(at), -1), 1.5 * waves.imag[:, :, 1:].reshape(len(at), -1)
    frames = SCALES[level] * turn.conj()
    return Keypoints(
        (SHRINK * (places + 0.5 + 0.5j) - 0.5 - 0.5j).astype(np.complex64),
        frames.astype(np.complex64),
        unit_bytes(np.hstack(parts)),
    )


def _blobness(level: NDArray[np.float32]) -> NDArray[np.float32]:
    """The Hessian's determinant, less a share of its trace: a point on an edge could slide along it."""
    xx, yy = cv2.Sobel(level, -1, 2, 0, ksize=1), cv2.Sobel(level, -1, 0, 2, ksize=1)
    xy = cv2.Sobel(level, -1, 1, 1, scale=0.25)
    return np.asarray(xx * yy - xy * xy - EDGE * (xx + yy) ** 2, np.float32)


def _between(values: NDArray[np.float32], at: NDArray[np.intp], step: int) -> NDArray[np.floating]:
    """The peak's offset from its pixel, by a parabola through three."""
    before, here, after = values[at - step], values[at], values[at + step]
    return np.asarray((after - before) / (2 * (2 * here - before - after) + 1e-9))


def sharing_keypoints(keypoints: Sequence[Keypoints], most: int) -> list[tuple[int, int]]:
    """For each photo, the few others with which most of its keypoints agree on a turn and a zoom."""
    owners = np.repeat(np.arange(len(keypoints)), [len(each.places) for each in keypoints])
    descriptors = np.concatenate([each.descriptors for each in keypoints])
    frames = np.concatenate([each.frames for each in keypoints])
    # Of a keypoint and its mirror image, index the one that leans left.
    mirrored = descriptors[:, _REAL + 1 :: len(HARMONICS) - 1].sum(1) < 0
    descriptors[mirrored, _REAL:] *= -1
    found = nearest(descriptors, owners, 4)
    pairs = []
    start = 0
    for photo, each in enumerate(keypoints):
        mine, rank = np.nonzero(found[start : start + len(each.places)] >= 0)
        mine += start
        start += len(each.places)
        theirs = found[mine, rank]
        flip = mirrored[mine] != mirrored[theirs]
        change = frames[theirs] / np.where(flip, frames[mine].conj(), frames[mine])
        other = owners[theirs]
        same = (2 * other + flip)[:, None] == 2 * other + flip
        a, b = np.nonzero(same)
        agree = np.abs(change[a] - change[b]) < 0.45 * np.abs(change[a])
        votes = np.bincount(a, agree / np.sqrt(1 + rank[b]), len(mine))
        order = np.argsort(-votes, kind="stable")
        best = dict.fromkeys(other[order[votes[order] > 1.5]].tolist())
        pairs += [(photo, each) for each in list(best)[:most]]
    return pairs


def align_by_keypoints(first: Keypoints, second: Keypoints) -> NDArray[np.float32] | None:
    """The affine map from the first photo to the second that most matching keypoints agree on, if any."""
    a, b = first.descriptors.astype(np.float32), second.descriptors.astype(np.float32)
    even, odd = a[:, :_REAL] @ b[:, :_REAL].T, a[:, _REAL:] @ b[:, _REAL:].T
    scores = even + np.abs(odd)
    theirs = scores.argmax(1)
    mine = np.flatnonzero(scores.argmax(0)[theirs] == np.arange(len(a)))
    theirs = theirs[mine]
    flip = odd[mine, theirs] < 0
    source, target = first.places[mine], second.places[theirs]
    # Each match is a guess at the whole map; row i asks which others that guess explains.
    change = second.frames[theirs] / np.where(flip, first.frames[mine].conj(), first.frames[mine])
    offsets = source - source[:, None]
    expected = change[:, None] * np.where(flip[:, None], offsets.conj(), offsets)
    agree = np.abs(target - target[:, None] - expected) < 3 + 0.3 * np.abs(expected)
    agree &= (flip == flip[:, None]) & (np.abs(change - change[:, None]) < 0.6 * np.abs(change[:, None]))
    chosen = agree[agree.sum(1).argmax()]
    if chosen.sum() < MIN_AGREEING:
        return None
    start, end = (each[chosen].view(np.float32).reshape(-1, 2) for each in (source, target))
    warp, fitting = cv2.estimateAffine2D(start, end, ransacReprojThreshold=3, maxIters=30, refineIters=1)
    return None if warp is None or fitting.sum() < MIN_AGREEING else warp.astype(np.float32)
