from .loading import load as load
from .replay import Sources as Sources
from .saving import save as save
from .verification import Verification as Verification
from .verification import verify_run as verify_run
