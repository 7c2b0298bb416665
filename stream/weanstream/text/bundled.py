"""Where the bundled model lies."""

from pathlib import Path


def bundled_models() -> Path:
    """`weanstream/_models` in an installed wheel, `models/` in a checkout."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "_models"
    return installed if installed.is_dir() else package.parents[1] / "models"
