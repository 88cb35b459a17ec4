"""MDCN: a softmax on a frozen DenseNet-121."""

from edgeleaf.models.design import Design, Stage, published

DESIGN = Design(paper=published(Stage(0, 40, 5, 1e-5, "plateau", 5)))
