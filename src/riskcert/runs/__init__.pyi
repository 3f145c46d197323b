from .loading import load as load
from .own_model.auditing import audit_model_file as audit_model_file
from .saving import save as save
from .sources import Sources as Sources
from .verification import Verification as Verification
from .verification import verify_run as verify_run
