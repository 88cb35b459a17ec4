from edgeleaf_export.cache import cache_folder, remember

__all__ = ["cache_folder", "remember"]
