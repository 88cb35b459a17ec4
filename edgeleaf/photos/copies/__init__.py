"""Finding copies of a photo: cheap clues propose an alignment, and fine detail decides."""
