"""Sets of labelled photos: finding, checking, splitting and reading them."""

from edgeleaf.photos.label_files import read_labels
from edgeleaf.photos.layouts.listing import find_photos
from edgeleaf.photos.names import match_labels
from edgeleaf.photos.photo import Photo
from edgeleaf.photos.photoset import PhotoSet, open_photos
from edgeleaf.photos.streaming import stream

__all__ = ["Photo", "PhotoSet", "find_photos", "match_labels", "open_photos", "read_labels", "stream"]
