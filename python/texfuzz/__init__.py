"""CUDA texture fetches on NumPy arrays: the bits that a Hopper GPU (H100, H200) returns, with no GPU.

>>> import numpy as np, texfuzz
>>> texture = texfuzz.Texture(np.array([[10, 20], [50, 60]], np.float32), filter="linear")
>>> texture.tex2D([1.5, 1.0, 0.6], [1.5, 1.0, 0.5]).tolist()
[60.0, 35.0, 11.015625]
"""

from ._native import VERSION as __version__
from ._native import MisuseError
from ._report import Report
from ._texture import Texture, load

__all__ = ["MisuseError", "Report", "Texture", "__version__", "load"]
