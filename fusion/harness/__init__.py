"""One conversation with an agent: models, tools, the loop between them, and the record of it.

`agent` and the modules that handle its messages import pydantic-ai, which takes seconds. Import them only where a
model is called. `availability`, `spending`, `providers` and `transcript` do not.
"""

import os

os.environ.setdefault("PYDANTIC_AI_NO_VERSION_CHECK", "1")
os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
