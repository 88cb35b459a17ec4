"""How a set lies on the disk: its files, its folders and its tables of classes."""
