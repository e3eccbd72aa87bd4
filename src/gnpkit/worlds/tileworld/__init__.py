"""The Tile-world: agents push tiles into holes."""
