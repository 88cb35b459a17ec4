"""A-DADensenet: a segmented leaf's deep and handcrafted features, chosen by HZKHO, in a 1-D DenseNet."""
