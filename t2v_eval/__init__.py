"""Does a text-to-video model tell the story?

The public API is listed in __init__.pyi: a typed function per command, and the types that they take and return.
Each is imported when first used, so that starting up stays quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
