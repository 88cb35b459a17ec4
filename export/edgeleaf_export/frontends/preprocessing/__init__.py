"""Finding how a user's model wants its photos, and whether it works on them."""
