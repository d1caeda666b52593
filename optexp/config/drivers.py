"""Objects that a user's own config names."""

import sys
from pathlib import Path
from typing import Any

from hydra.utils import instantiate


def made_from(description: dict[str, Any], code_folder: Path | None) -> Any:
    """Call the `_target_` with its arguments, which may have targets of their own."""
    if code_folder:
        sys.path.append(str(code_folder))
    return instantiate(description, _convert_="all")
