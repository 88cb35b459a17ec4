"""A-DADensenet: a segmented leaf's deep and hand-made features, chosen by HZKHO, in a 1-D DenseNet."""

from edgeleaf.dadensenet.training import train_dadensenet

__all__ = ["train_dadensenet"]
