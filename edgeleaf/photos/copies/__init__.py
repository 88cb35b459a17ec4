"""Finding photos that are copies of one another: cheap clues propose an overlay, and fine detail decides."""
